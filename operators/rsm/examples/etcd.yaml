# A three-member etcd behind the Service `etcd`, which follows the leader. Change `replicas` to grow or shrink it.
#
# Clients log in as `root`, with a password that is generated:
#   kubectl get secret etcd-password -o jsonpath='{.data.password}' | base64 -d
#
# The image needs etcd 3.5 or later, etcdctl and the usual shell tools. A restore also needs etcdutl 3.5.10 and openssl.
# The scripts take every name from the environment, so a copy only needs new names and labels. Traffic has no TLS.
#
# Kubernetes edits a command before the shell sees it: `$$` becomes `$`, and `$(NAME)` the value of that variable.
apiVersion: workloads.kubeblocks.io/v1alpha1
kind: ReplicatedStateMachine
metadata:
  name: etcd
spec:
  replicas: 3
  serviceName: etcd-headless
  selector:
    matchLabels:
      app: etcd
  # No member is Ready before a majority runs, so they must start together.
  podManagementPolicy: Parallel
  memberUpdateStrategy: Serial
  # This lets the pods write to their volumes. Unlike an fsGroup in the template, it is left out on OpenShift.
  defaultFsGroup: 65532

  # The operator creates this Secret for a new group, and never changes or deletes it. To choose the password, create it first.
  credential:
    generatePassword: true
    username: { value: root }
    password:
      valueFrom: &password
        secretKeyRef: { name: etcd-password, key: password }

  service:
    spec:
      ports:
        - name: client
          port: 2379
          targetPort: client

  roles:
    - { name: leader, accessMode: ReadWrite, canVote: true, isLeader: true }
    - { name: follower, accessMode: Readonly, canVote: true, isLeader: false }
    - { name: learner, accessMode: Readonly, canVote: false, isLeader: false }
  roleProbe:
    builtinHandlerName: etcd

  # Each action runs as a Job and may run more than once, so it first looks whether its work is done.
  # It retries by itself until the Job's deadline: etcd refuses changes for five seconds after a member connects, a
  # new pod's name may not resolve yet, and a Job's own back-off is slow.
  # `member list` prints: id, started or unstarted, name, peer URL, client URL, is learner.
  membershipReconfiguration:
    # A learner has no vote, so a new member that never comes up costs no quorum.
    memberJoinAction:
      image: quorate.invalid/etcd:3.5
      command:
        - sh
        - -c
        - |
          trap 'exit 1' TERM
          export ETCDCTL_ENDPOINTS="$KB_RSM_LEADER_HOST:2379" ETCDCTL_USER="$KB_RSM_USERNAME" ETCDCTL_PASSWORD="$KB_RSM_PASSWORD"
          peer="http://$KB_RSM_TARGET_HOST:2380"
          until etcdctl member list | grep -F "$peer"; do
            etcdctl member add "${KB_RSM_TARGET_HOST%%.*}" --learner --peer-urls "$peer" || sleep 1
          done
    # Waits until the new member has applied all that the leader had applied when this began. It does not log in,
    # because a learner takes no login. Newer releases of etcd give no status without one, and the wait is then left to
    # the promotion, which etcd refuses while the learner lags.
    logSyncAction:
      image: quorate.invalid/etcd:3.5
      command:
        - sh
        - -c
        - |
          trap 'exit 1' TERM
          applied() {
            etcdctl --endpoints "$1:2379" --command-timeout 2s endpoint status -w fields | sed -n 's/^"RaftAppliedIndex" : //p' | grep .
          }
          until goal=$(applied "$KB_RSM_LEADER_HOST"); do
            (export ETCDCTL_USER="$KB_RSM_USERNAME" ETCDCTL_PASSWORD="$KB_RSM_PASSWORD"; applied "$KB_RSM_LEADER_HOST") && exit 0
            sleep 1
          done
          until index=$(applied "$KB_RSM_TARGET_HOST") && [ "$index" -ge "$goal" ]; do sleep 1; done
    promoteAction:
      image: quorate.invalid/etcd:3.5
      command:
        - sh
        - -c
        - |
          trap 'exit 1' TERM
          export ETCDCTL_ENDPOINTS="$KB_RSM_LEADER_HOST:2379" ETCDCTL_USER="$KB_RSM_USERNAME" ETCDCTL_PASSWORD="$KB_RSM_PASSWORD"
          while :; do
            if member=$(etcdctl member list | grep -F "http://$KB_RSM_TARGET_HOST:2380"); then
              [ "${member##* }" = false ] && exit 0
              etcdctl member promote "${member%%,*}" && exit 0
            fi
            sleep 1
          done
    # Done as soon as the old leader no longer leads, whoever took over.
    switchoverAction:
      image: quorate.invalid/etcd:3.5
      command:
        - sh
        - -c
        - |
          trap 'exit 1' TERM
          export ETCDCTL_ENDPOINTS="$KB_RSM_LEADER_HOST:2379" ETCDCTL_USER="$KB_RSM_USERNAME" ETCDCTL_PASSWORD="$KB_RSM_PASSWORD"
          follows() {
            etcdctl endpoint status -w fields |
              awk '$1 == "\"MemberID\"" {me = $3 ""} $1 == "\"Leader\"" {leader = $3 ""} END {exit me == "" || me == leader}'
          }
          until follows; do
            member=$(etcdctl member list | grep -F "http://$KB_RSM_TARGET_HOST:2380") &&
              etcdctl move-leader "${member%%,*}" && exit 0
            sleep 1
          done
    # Waits while the voters that stay would be no majority. One may have failed since the operator looked.
    memberLeaveAction:
      image: quorate.invalid/etcd:3.5
      command:
        - sh
        - -c
        - |
          trap 'exit 1' TERM
          export ETCDCTL_ENDPOINTS="$KB_RSM_LEADER_HOST:2379" ETCDCTL_USER="$KB_RSM_USERNAME" ETCDCTL_PASSWORD="$KB_RSM_PASSWORD"
          majority_stays() {
            voters=0 up=0
            for peer in $(echo "$members" | grep -vxF "$member" | awk -F', ' '$6 == "false" {print $4}'); do
              voters=$((voters + 1))
              ETCDCTL_ENDPOINTS="${peer%:*}:2379" etcdctl endpoint status >/dev/null && up=$((up + 1))
            done
            [ $((2 * up)) -gt "$voters" ] || { echo "only $up of the $voters voters that stay answer"; return 1; }
          }
          while :; do
            if members=$(etcdctl member list); then
              member=$(echo "$members" | grep -F "http://$KB_RSM_TARGET_HOST:2380") || exit 0
              majority_stays && etcdctl member remove "${member%%,*}" && exit 0
            fi
            sleep 1
          done

  # To take backups, add `storages` here, as docs/backups.md shows. A Restore with `fromPod` needs none.
  backup:
    format: etcd-snapshot
    backupAction:
      command:
        - sh
        - -c
        - |
          set -eu
          cd "$TMPDIR"
          export ETCDCTL_ENDPOINTS="$KB_RSM_TARGET_HOST:2379" ETCDCTL_USER="$KB_RSM_USERNAME" ETCDCTL_PASSWORD="$KB_RSM_PASSWORD"
          # A member without a quorum takes no login, so a copy of its files is started as a group of one.
          if [ -n "${KB_RSM_SOURCE_DIR:-}" ]; then
            test -d "$KB_RSM_SOURCE_DIR/data/member/wal" || { echo "error: the member has no data" >&2; exit 1; }
            cp -R "$KB_RSM_SOURCE_DIR/data" copy
            etcd --data-dir copy --force-new-cluster --log-level warn --quota-backend-bytes=8589934592 >&2 &
            server=$! ETCDCTL_ENDPOINTS=localhost:2379
            until etcdctl --command-timeout 2s get any >/dev/null; do kill -0 "$server"; sleep 0.5; done
          fi
          # This read returns only once the member has every write that has been acknowledged.
          etcdctl get any >/dev/null
          etcdctl snapshot save saved.db >&2
          if [ -n "${server:-}" ]; then kill "$server"; wait "$server" || true; fi
          cat saved.db
    restoreAction:
      command:
        - sh
        - -c
        - |
          set -eu
          cd "$TMPDIR"
          cat >snapshot.db
          name=${KB_RSM_TARGET_HOST%%.*} peer="http://$KB_RSM_TARGET_HOST:2380" data="$KB_RSM_DATA_DIR/data"
          # Clients may have seen later revisions than the snapshot has. No etcd makes a million a second, so the time in
          # microseconds is above all of them, even after several restores. Watches of earlier ones end as compacted.
          revision=$(etcdutl snapshot status snapshot.db -w fields | sed -n 's/^"Revision" : //p')
          bump=$(($(date +%s) * 1000000 - revision))
          etcdutl snapshot restore snapshot.db --data-dir "$data" --name "$name" --initial-cluster "$name=$peer" \
            --initial-advertise-peer-urls "$peer" --initial-cluster-token "$KB_RSM_RESTORE_UID" \
            --bump-revision $((bump > 1000000000 ? bump : 1000000000)) --mark-compacted

          # The snapshot has its source's password for root. A certificate with root's name can change that.
          openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -noenc -keyout key.pem -out cert.pem \
            -subj /CN=root -addext subjectAltName=IP:127.0.0.1 2>/dev/null
          url=https://127.0.0.1:12379
          etcd --name "$name" --data-dir "$data" --bcrypt-cost 4 --log-level warn --quota-backend-bytes=8589934592 \
            --listen-peer-urls http://127.0.0.1:12380 --listen-client-urls "$url" --advertise-client-urls "$url" \
            --cert-file cert.pem --key-file key.pem --client-cert-auth --trusted-ca-file cert.pem &
          server=$!
          as_root() { etcdctl --endpoints "$url" --cacert cert.pem --cert cert.pem --key key.pem "$@"; }
          until users=$(as_root user list); do kill -0 "$server"; sleep 0.5; done
          if echo "$users" | grep -qx root; then printenv KB_RSM_PASSWORD | as_root user passwd root --interactive=false; fi
          kill "$server"
          wait "$server" || true
    verifyAction:
      command: [etcdutl, snapshot, status, $(KB_RSM_DATA_DIR)/data/member/snap/db]

  template:
    metadata:
      labels:
        app: etcd
    spec:
      # The Service `etcd` would otherwise add variables named ETCD_*, which etcd takes for settings.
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
              app: etcd
      containers:
        - name: etcd
          image: quorate.invalid/etcd:3.5
          ports:
            - { name: client, containerPort: 2379 }
            - { name: peer, containerPort: 2380 }
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
            - { name: ETCDCTL_USER, value: root }
            - { name: ETCDCTL_PASSWORD, valueFrom: *password }
          volumeMounts:
            - { name: data, mountPath: /var/lib/etcd }
          # etcd has no flag for a password, so this sets it. A member is not Ready, and so gets no clients from the Service,
          # until the group demands the password and accepts the Secret's.
          startupProbe:
            exec:
              command:
                - sh
                - -c
                - |
                  case $ETCDCTL_PASSWORD in
                    '' | *[[:space:]]*) echo "the password must not be empty or hold white space"; exit 1 ;;
                  esac
                  status=$(etcdctl auth status) || exit 1
                  if ! echo "$status" | grep -q 'Status: true'; then
                    printenv ETCDCTL_PASSWORD | etcdctl user add root --interactive=false
                    etcdctl auth enable
                    etcdctl auth status | grep -q 'Status: true' || exit 1
                  fi
                  # The data cannot be opened without the password, so a copy stays with it in case the Secret is lost.
                  umask 077
                  printenv ETCDCTL_PASSWORD >/var/lib/etcd/password
            periodSeconds: 1
            timeoutSeconds: 30
            # A member may wait long for its group, and a restart would not help.
            failureThreshold: 1000000
          # Passes once the member has caught up, so an update never takes down the next one too early.
          readinessProbe:
            httpGet: { path: /readyz, port: client }
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: { cpu: 20m, memory: 64Mi }
            limits: { cpu: "2", memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          command:
            - sh
            - -c
            - |
              set -eu
              trap 'exit 0' TERM
              cd /var/lib/etcd
              domain=${KB_RSM_0_HOSTNAME#*.}
              peer="http://$POD_NAME.$domain:2380"

              # The pods with an ordinal below $1, one to a line.
              pods() { seq -f "${POD_NAME%-*}-%g" 0 "$(expr "$1" - 1)"; }
              # Every new connection logs in, and a random password gains nothing from a slow hash. If you add users with
              # passwords that people choose, raise --bcrypt-cost to 10.
              # etcd's strict check refuses even a learner while any member is away. The operator and the leave action check instead.
              # The quota is a quarter of the volume, which also holds the log, a snapshot and the copy that defragmenting makes.
              start() {
                exec etcd --name "$POD_NAME" --data-dir data --bcrypt-cost 4 --strict-reconfig-check=false \
                  --auto-compaction-retention 1h --quota-backend-bytes 268435456 \
                  --listen-peer-urls http://0.0.0.0:2380 --initial-advertise-peer-urls "$peer" \
                  --listen-client-urls http://0.0.0.0:2379 --advertise-client-urls "http://$POD_NAME.$domain:2379" "$@"
              }
              # Turns pod names into the value of --initial-cluster.
              cluster() { sed "s|.*|&=http://&.$domain:2380|" | paste -sd,; }
              endpoints=$(pods "$KB_RSM_N" | sed "s|.*|&.$domain:2379|" | paste -sd,)

              while :; do
                # The list is a linearizable read: only a group with a quorum answers, and its answer is current.
                if ! members=$(etcdctl --endpoints "$endpoints" --command-timeout 2s member list 2>/dev/null); then
                  # The group may be waiting for this very member to regain its quorum.
                  if [ -d data/member/wal ]; then start; fi
                  if [ "$KB_RSM_INITIALIZED" != true ] && [ "${POD_NAME##*-}" -lt "$KB_RSM_INIT_REPLICAS" ]; then
                    start --initial-cluster-state new --initial-cluster-token "$KB_RSM_OWNER_UID" \
                      --initial-cluster "$(pods "$KB_RSM_INIT_REPLICAS" | cluster)"
                  fi
                  echo "waiting for the group to answer"
                elif ! me=$(echo "$members" | grep -F "$peer"); then
                  echo "waiting to be added to the group"
                else
                  id=${me%%,*}
                  # A learner that has never run, under another id than the one this volume joined with: the data is a
                  # removed member's, and etcd would refuse it. Only this case gives data up, and it keeps one copy.
                  if [ -d data ] && echo "$me" | grep -q 'unstarted.*true$' && ! grep -qsx "$id" member-id; then
                    echo "setting aside the data of a removed member"
                    rm -rf removed
                    mv data removed
                  fi
                  if [ -d data/member/wal ]; then start; fi
                  # No client URL yet: it has never run. That also covers a late founder, which is listed as started.
                  if echo "$me" | grep -qF "$peer, ,"; then
                    echo "$id" >member-id
                    sync member-id .
                    start --initial-cluster-state existing \
                      --initial-cluster "$(echo "$members" | awk -F'http://' '{sub(/\..*/, "", $2); print $2}' | cluster)"
                  fi
                  # Starting empty under the old id would take back votes and writes that this member has acknowledged.
                  echo "member $id has lost its data; waiting for the operator to remove it and add it again"
                fi
                sleep 1
              done

  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 1Gi
---
# The peer port takes no password, so only the members may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: etcd
spec:
  podSelector:
    matchLabels:
      app: etcd
  policyTypes: [Ingress]
  ingress:
    # Clients, and the operator, which asks each pod's agent for its role on port 7373.
    - ports:
        - { port: 2379 }
        - { port: 7373 }
    - ports:
        - { port: 2380 }
      from:
        - podSelector:
            matchLabels:
              app: etcd
