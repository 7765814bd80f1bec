# A Valkey primary and two replicas, with a Sentinel beside each. The Service `valkey` follows the primary, and
# `valkey-read` leads to the replicas. Change `replicas` to grow or shrink it. It takes three to survive the loss of a pod.
#
# Replication is asynchronous, so acknowledged writes can be lost:
#   - in a failover, those that had not reached the replica that takes over;
#   - in a network partition, all that the old primary takes after it is cut off;
#   - when every machine loses power, those of the last second or two.
# A switchover loses none. `WAIT` and `min-replicas-to-write` narrow the first two cases. Replicas may serve stale reads.
#
# If every member stops, the group waits for its last primary. If that one's data is gone for good, choose a replica:
#   kubectl exec valkey-1 -- touch /data/stand-for-election
#
# The image needs Valkey 8, its Sentinel, valkey-cli and the usual shell tools. The scripts take every name from the
# environment, so a copy only needs new names and labels. There is no password or TLS: keep strangers off both ports.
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
        - sh
        # Every script gets these functions as its first argument.
        - &functions |
          trap 'exit 1' TERM
          # Each takes a host, and then a command.
          server() { timeout 2 valkey-cli -e -h "$@" 2>/dev/null; }
          sentinel() (host=$1; shift; server "$host" -p 26379 sentinel "$@")
          # The field $2 of what the server on $1 says of itself.
          info() { server "$1" info replication | tr -d '\r' | sed -n "s/^$2://p"; }
          # The values of the field $1 in a Sentinel's reply.
          field() { paste - - | awk -v name="$1" '$1 == name {print $2}'; }
          # Whether the server on $1 is the primary, or a replica that Sentinel may promote.
          is_candidate() { server "$1" info replication | grep -qE '^(role:master|slave_priority:[1-9])'; }

          # The rest is for the members' own containers.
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
            sentinel "$target" remove main
            server "$target" config set replica-priority 0
            server "$target" replicaof 127.0.0.1 1
          }
          until others=$(sentinel "$leader" sentinels main); do sleep 1; done
          cut_off
          # The leader's goes last, so that a second run finds the same list.
          for host in $(echo "$others" | field ip | grep -vxF "$target") "$leader"; do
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
        - sh
        - *functions

  template:
    metadata:
      labels:
        app: valkey
    spec:
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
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
          volumeMounts:
            - { name: data, mountPath: /data }
          # Passes once a replica could take over, so an update never takes down the next one too early.
          readinessProbe:
            exec:
              command: [sh, -c, "valkey-cli info replication | grep -qE '^(role:master|slave_priority:[1-9])'"]
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: { cpu: 20m, memory: 64Mi }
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
                exec valkey-server --protected-mode no --appendonly yes --save '' \
                  --replica-announce-ip "$me" --repl-diskless-sync-delay 0 "$@"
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
          volumeMounts:
            - { name: data, mountPath: /data }
          readinessProbe:
            tcpSocket: { port: sentinel }
            periodSeconds: 2
          resources:
            requests: { cpu: 10m, memory: 16Mi }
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
              sentinel down-after-milliseconds main 5000
              sentinel failover-timeout main 10000
              END
                sync sentinel.new
                mv sentinel.new sentinel.conf
              done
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
