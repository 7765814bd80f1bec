# A Valkey primary and two replicas, with a Sentinel beside each. The Service `valkey` follows the primary, and
# `valkey-read` leads to the replicas. Change `replicas` to grow or shrink it. It takes three to survive the loss of a pod.
#
# Clients need a password, which is generated:
#   kubectl get secret valkey-password -o jsonpath='{.data.password}' | base64 -d
#
# A primary that is cut off from its replicas refuses writes within four seconds, before the Sentinels can promote another.
# So does the primary of a group of two while its replica is down. A switchover loses no write.
#
# Valkey acknowledges a write before it replicates it, so a failover loses the writes that the new primary had not got.
# To lose none, a client sends `WAIT 1 1000` after each write, on the same connection, and counts the write as done only if
# the reply is 1 or more. In a larger group, wait for half of `replicas`, rounded down. Replicas may serve stale reads.
#
# If every member stops, the group waits for its last primary. If that one's data is gone for good, choose a replica:
#   kubectl exec valkey-1 -- touch /data/stand-for-election
#
# The image needs Valkey 8, its Sentinel, valkey-cli and the usual shell tools. The scripts take every name from the
# environment, so a copy only needs new names and labels. Traffic has no TLS.
#
# Kubernetes edits a command before the shell sees it: `$$` becomes `$`, and `$(NAME)` the value of that variable.
apiVersion: workloads.kubeblocks.io/v1alpha1
kind: ReplicatedStateMachine
metadata:
  name: valkey
spec:
  replicas: 3
  serviceName: valkey-headless
  selector:
    matchLabels:
      app: valkey
  # No primary starts before a majority of the Sentinels run, so the pods must start together.
  podManagementPolicy: Parallel
  memberUpdateStrategy: Serial
  # This lets the pods write to their volumes. Unlike an fsGroup in the template, it is left out on OpenShift.
  defaultFsGroup: 65532

  # The operator creates this Secret for a new group, and never changes or deletes it. To choose the password, create it first.
  credential:
    generatePassword: true
    username: { value: default }
    password:
      valueFrom: &password
        secretKeyRef: { name: valkey-password, key: password }

  service:
    spec:
      ports:
        - { name: valkey, port: 6379, targetPort: valkey }
  alternativeServices:
    - metadata:
        name: valkey-read
      spec:
        selector:
          app: valkey
          rsm.workloads.kubeblocks.io/access-mode: Readonly
        ports:
          - { name: valkey, port: 6379, targetPort: valkey }

  # A replica votes through its Sentinel.
  roles:
    - { name: primary, accessMode: ReadWrite, canVote: true, isLeader: true }
    - { name: secondary, accessMode: Readonly, canVote: true, isLeader: false }
  roleProbe:
    builtinHandlerName: redis

  # Each action runs as a Job and may run more than once. It retries by itself until the Job's deadline.
  membershipReconfiguration:
    # A new pod finds the primary by itself. This waits for its first copy, and undoes a leave that was called off.
    memberJoinAction:
      image: quorate.invalid/valkey:8
      command:
        - sh
        - -c
        - |
          eval "$1"
          target=$KB_RSM_TARGET_HOST
          until is_candidate "$target" && sentinel "$target" master main >/dev/null; do
            if [ "$(info "$target" master_host)" = 127.0.0.1 ]; then server "$target" shutdown; fi
            if watched=$(sentinel "$target" masters) && [ -z "$watched" ]; then server "$target" -p 26379 shutdown; fi
            sleep 1
          done
          until replicas=$(sentinel "$KB_RSM_LEADER_HOST" replicas main) && echo "$replicas" | grep -qxF "$target"; do sleep 1; done
          require_replicas "$KB_RSM_LEADER_HOST" $(echo "$replicas" | field ip)
        - sh
        # Every script gets these functions as its first argument.
        - &functions |
          trap 'exit 1' TERM
          # valkey-cli reads the password from this variable, which keeps it off every command line.
          export REDISCLI_AUTH="$KB_RSM_PASSWORD"
          # Each takes a host, and then a command.
          server() { timeout 2 valkey-cli -e -h "$@" 2>/dev/null; }
          sentinel() (host=$1; shift; server "$host" -p 26379 sentinel "$@")
          # The field $2 of what the server on $1 says of itself.
          info() { server "$1" info replication | tr -d '\r' | sed -n "s/^$2://p"; }
          # The values of the field $1 in a Sentinel's reply.
          field() { paste - - | awk -v name="$1" '$1 == name {print $2}'; }
          # Whether the server on $1 is the primary, or a replica that Sentinel may promote.
          is_candidate() { server "$1" info replication | grep -qE '^(role:master|slave_priority:[1-9])'; }
          # Takes the hosts of all members. Whichever is the primary then takes writes only while it is part of a majority.
          require_replicas() {
            for member; do server "$member" config set min-replicas-to-write $(($# / 2)); done
            return 0
          }

          # The rest is for the members' own containers.
          # The password as a configuration file takes it, with every byte escaped.
          quoted_password() { printf '"%s"' "$(printf %s "$KB_RSM_PASSWORD" | od -An -v -tx1 | tr -d '\n' | sed 's/ /\\x/g')"; }
          me="$HOSTNAME.${KB_RSM_0_HOSTNAME#*.}"
          members() { seq -f "${HOSTNAME%-*}-%g.${me#*.}" 0 "$(expr "$KB_RSM_N" - 1)"; }
          # Asks every Sentinel. Sets the `primary` and `epoch` of the newest view, how many `answers` there
          # were, and how many of them have `doubts` about their primary.
          survey() {
            views=$(for member in $(members); do
              sentinel "$member" master main | paste - - |
                awk '{it[$1] = $2} END {if (it["ip"]) print it["config-epoch"], it["ip"], it["flags"]}'
            done | sort -rn)
            answers=$(echo "$views" | grep -c .)
            doubts=$(echo "$views" | grep -c 'master,')
            set -- $views
            epoch=$1 primary=$2
          }
          primary_is_up() { [ "$answers" -gt $((2 * doubts)) ] && [ "$(info "$primary" role)" = master ]; }

    # FAILOVER holds writes back until the target has them all, and then swaps the roles. Sentinel's own failover does
    # not wait, and takes no target. So the Sentinels are told afterwards, by the message in which they tell each other.
    switchoverAction:
      image: quorate.invalid/valkey:8
      command:
        - sh
        - -c
        - |
          eval "$1"
          old=$KB_RSM_LEADER_HOST new=$KB_RSM_TARGET_HOST
          until id=$(sentinel "$new" myid) && [ "$(info "$new" role)" = master ]; do
            if [ -n "$id" ]; then server "$old" failover to "$new" 6379 timeout 2000; fi
            sleep 0.2
          done
          epoch=$(for host in "$old" "$new"; do sentinel "$host" master main | field config-epoch; done | sort -n | tail -1)
          epoch=$((epoch + 1))
          until [ "$(sentinel "$new" master main | field ip)" = "$new" ]; do
            server "$new" publish __sentinel__:hello "$new,26379,$id,$epoch,main,$new,6379,$epoch"
            sleep 0.2
          done
          for replica in $(sentinel "$new" replicas main | field ip); do
            if [ "$(info "$replica" master_host)" = "$old" ]; then server "$replica" replicaof "$new" 6379; fi
          done
          exit 0
        - sh
        - *functions

    # Sentinels forget nobody by themselves, and would count the leaver in every majority. So it is cut off, and then
    # each of the others is reset, one at a time so that the rest can still fail over.
    memberLeaveAction:
      image: quorate.invalid/valkey:8
      command:
        - sh
        - -c
        - |
          eval "$1"
          leader=$KB_RSM_LEADER_HOST target=$KB_RSM_TARGET_HOST
          peers() { { sentinel "$1" sentinels main; sentinel "$1" replicas main; } | grep -x -A1 ip | grep -F .; }
          cut_off() {
            require_replicas $staying
            sentinel "$target" remove main
            server "$target" config set replica-priority 0
            server "$target" replicaof 127.0.0.1 1
          }
          until others=$(sentinel "$leader" sentinels main); do sleep 1; done
          # The leader's goes last, so that a second run finds the same list.
          staying="$(echo "$others" | field ip | grep -vxF "$target") $leader"
          cut_off
          for host in $staying; do
            while peers "$host" | grep -qxF "$target"; do
              known=$(sentinel "$host" sentinels main | field flags | grep -cx sentinel)
              cut_off
              sentinel "$host" reset main
              until view=$(sentinel "$host" master main) &&
                [ "$(echo "$view" | field num-other-sentinels)" -ge $((known - 1)) ] &&
                [ "$(echo "$view" | field num-slaves)" -ge "$(info "$leader" connected_slaves)" ]; do sleep 1; done
            done
            # A reset is not saved until the Sentinel learns something new, which the last one left never does.
            sentinel "$host" flushconfig
          done
          require_replicas $staying
        - sh
        - *functions

  # To take backups, add `storages` here, as docs/backups.md shows. A Restore with `fromPod` needs none.
  backup:
    format: valkey-rdb
    backupAction:
      command:
        - sh
        - -c
        - |
          set -eu
          cd "$TMPDIR"
          if [ -n "${KB_RSM_SOURCE_DIR:-}" ]; then
            # A member without a primary runs no server, so one is started on a copy of its files.
            test -d "$KB_RSM_SOURCE_DIR/appendonlydir" || { echo "error: the member has no data" >&2; exit 1; }
            cp -R "$KB_RSM_SOURCE_DIR/appendonlydir" .
            valkey-server --port 0 --unixsocket socket --appendonly yes --save '' >&2 &
            server=$!
            until [ "$(valkey-cli -s socket ping)" = PONG ]; do kill -0 "$server"; sleep 0.5; done
            valkey-cli -s socket --rdb saved.rdb >&2
            kill "$server"
            wait "$server"
          else
            REDISCLI_AUTH="$KB_RSM_PASSWORD" valkey-cli -h "$KB_RSM_TARGET_HOST" --rdb saved.rdb >&2
          fi
          cat saved.rdb
    # With `appendonly yes`, a server reads an RDB file only as the base of its append-only directory.
    restoreAction:
      command:
        - sh
        - -c
        - |
          set -eu
          mkdir "$KB_RSM_DATA_DIR/appendonlydir"
          cd "$KB_RSM_DATA_DIR/appendonlydir"
          cat >appendonly.aof.1.base.rdb
          echo 'file appendonly.aof.1.base.rdb seq 1 type b' >appendonly.aof.manifest
    verifyAction:
      command: [valkey-check-rdb, $(KB_RSM_DATA_DIR)/appendonlydir/appendonly.aof.1.base.rdb]

  template:
    metadata:
      labels:
        app: valkey
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      # The image's own user is 65532, but any other will do.
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      # No node gets a second member while another node that could take one has none.
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector:
            matchLabels:
              app: valkey
      # Members know each other by name, since a pod's address changes.
      containers:
        - name: valkey
          image: quorate.invalid/valkey:8
          workingDir: /data
          ports:
            - { name: valkey, containerPort: 6379 }
          env:
            - { name: KB_RSM_PASSWORD, valueFrom: *password }
            - { name: REDISCLI_AUTH, valueFrom: *password }
            - name: MEMORY_LIMIT
              valueFrom:
                resourceFieldRef: { resource: limits.memory, divisor: "1" }
          volumeMounts:
            - { name: data, mountPath: /data }
          # Passes once a replica could take over, so an update never takes down the next one too early.
          readinessProbe:
            exec:
              command: [sh, -c, "valkey-cli info replication | grep -qE '^(role:master|slave_priority:[1-9])'"]
            periodSeconds: 2
            timeoutSeconds: 2
          # The data may take half of the limit. The rest is for buffers, and for the copy that a rewrite of the log makes.
          resources:
            requests: { cpu: 20m, memory: 256Mi }
            limits: { cpu: "2", memory: 256Mi }
          securityContext: &restricted
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          command:
            - sh
            - -c
            - |
              eval "$1"
              start() {
                # KB_RSM_N also counts a pod that is about to join or has just left, and the primary's Sentinel does not.
                size=$KB_RSM_N
                known=$(sentinel "$primary" master main | field num-slaves)
                if [ "$KB_RSM_INITIALIZED" = true ] && [ "${known:-$size}" -lt "$size" ]; then size=$((known + 1)); fi
                exec valkey-server --appendonly yes --appendfsync always --save '' \
                  --maxmemory $((MEMORY_LIMIT / 2)) --maxmemory-policy noeviction \
                  --min-replicas-to-write $((size / 2)) --min-replicas-max-lag 2 \
                  --replica-announce-ip "$me" --repl-diskless-sync-delay 0 "$@" - <<END
              requirepass $(quoted_password)
              primaryauth $(quoted_password)
              END
              }
              has_rival() {
                for member in $(members); do is_candidate "$member" && return; done
              }
              is_known() {
                for member in $(members); do
                  if replicas=$(sentinel "$member" replicas main); then echo "$replicas" | grep -qxF "$me" || return; fi
                done
              }
              # A replica starts with priority 0, which bars it from promotion until it has a whole copy on disk.
              enlist() {
                whole='^(master_link_status:up|aof_rewrite_in_progress:0|aof_rewrite_scheduled:0)'
                until [ "$(server localhost info replication persistence | grep -cE "$whole")" = 3 ] && is_known &&
                  server localhost config set replica-priority 100; do sleep 1; done
              }

              while :; do
                survey
                if [ "$answers" = 0 ]; then
                  echo "waiting for a Sentinel"
                elif [ "$primary" != "$me" ]; then
                  # No replica runs before the primary does, so after a full stop none can be promoted over newer data.
                  if primary_is_up; then
                    rm -f stand-for-election
                    enlist &
                    start --replicaof "$primary" 6379 --replica-priority 0
                  fi
                  if [ -d appendonlydir ] && rm stand-for-election 2>/dev/null; then start --replicaof "$primary" 6379; fi
                  echo "waiting for the primary, $primary"
                elif [ $((2 * answers)) -le "$KB_RSM_N" ]; then
                  echo "waiting for a majority of the Sentinels, as the others may know of a newer primary"
                elif has_rival; then
                  # Its promotion may be under way, and resuming would make two primaries.
                  echo "waiting for the Sentinels to promote a replica"
                elif [ -d appendonlydir ] || { [ "$KB_RSM_INITIALIZED" != true ] && [ "$epoch" = 0 ]; }; then
                  start
                else
                  # Starting empty would empty the replicas too.
                  echo "the primary has lost its data; in a replica's pod, run: touch /data/stand-for-election"
                fi
                sleep 1
              done
            - sh
            - *functions

        - name: sentinel
          image: quorate.invalid/valkey:8
          workingDir: /data
          ports:
            - { name: sentinel, containerPort: 26379 }
          env:
            - { name: KB_RSM_PASSWORD, valueFrom: *password }
          volumeMounts:
            - { name: data, mountPath: /data }
          readinessProbe:
            tcpSocket: { port: sentinel }
            periodSeconds: 2
          resources:
            requests: { cpu: 10m, memory: 16Mi }
            limits: { cpu: "1", memory: 64Mi }
          securityContext: *restricted
          command:
            - sh
            - -c
            - |
              eval "$1"
              # Sentinel keeps its votes and its view in this file, which is how a stopped group knows its last primary.
              until grep -qs '^sentinel monitor' sentinel.conf; do
                survey
                if [ "$KB_RSM_INITIALIZED" != true ] && [ "${epoch:-0}" = 0 ]; then
                  primary=$KB_RSM_0_HOSTNAME
                elif ! primary_is_up; then
                  echo "waiting for a primary to watch"
                  sleep 1
                  continue
                fi
                # A failover takes the quorum of 2, and also a majority of all the Sentinels.
                cat >sentinel.new <<END
              sentinel resolve-hostnames yes
              sentinel announce-hostnames yes
              sentinel announce-ip $me
              sentinel monitor main $primary 6379 2
              sentinel config-epoch main ${epoch:-0}
              sentinel failover-timeout main 10000
              END
                sync sentinel.new
                mv sentinel.new sentinel.conf
              done
              # These are written at each start, so that the file follows the Secret and this manifest. A primary counts as
              # down only well after it has stopped taking writes for lack of replicas.
              umask 077
              grep -vE '^(requirepass|user default|sentinel (auth-pass|down-after-milliseconds)) ' sentinel.conf >sentinel.new || exit
              cat >>sentinel.new <<END || exit
              requirepass $(quoted_password)
              sentinel auth-pass main $(quoted_password)
              sentinel down-after-milliseconds main 6000
              END
              sync sentinel.new
              mv sentinel.new sentinel.conf
              exec valkey-sentinel sentinel.conf
            - sh
            - *functions

  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 1Gi
---
# Only the members and the operator's Jobs may reach the Sentinels.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: valkey
spec:
  podSelector:
    matchLabels:
      app: valkey
  policyTypes: [Ingress]
  ingress:
    # Clients, and the operator, which asks each pod's agent for its role on port 7373.
    - ports:
        - { port: 6379 }
        - { port: 7373 }
    - ports:
        - { port: 26379 }
      from:
        - podSelector:
            matchLabels:
              app: valkey
        - podSelector:
            matchExpressions:
              - { key: rsm.workloads.kubeblocks.io/job-type, operator: Exists }
