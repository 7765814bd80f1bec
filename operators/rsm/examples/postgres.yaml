# A PostgreSQL primary and two standbys under Patroni, which elects the primary. The Service `postgres` follows the
# primary, and `postgres-read` leads to the standbys. Change `replicas` to grow or shrink it. It takes two to commit.
#
# Clients log in as `postgres`, with a password that is generated:
#   kubectl get secret postgres-password -o jsonpath='{.data.password}' | base64 -d
#
# A commit is acknowledged once a standby has it too, so a failover loses no write, and a primary with no standby holds
# its commits. Standbys may serve stale reads. Traffic has no TLS.
#
# Patroni keeps its leader lock and its settings in ConfigMaps, so the pods have a token. With it they can edit any pod
# and read any ConfigMap in the namespace, so give the group a namespace of its own. Like the PVCs, the ConfigMaps
# outlive the RSM. To start again with no data, delete both:
#   kubectl delete pvc,configmap -l app=postgres
#
# To change a setting of PostgreSQL on a running group, use Patroni:
#   kubectl exec postgres-0 -- patronictl -c /tmp/patroni.yaml edit-config --pg work_mem=8MB --force
#
# Kubernetes edits a command before the shell sees it: `$$` becomes `$`, and `$(NAME)` the value of that variable.
apiVersion: workloads.kubeblocks.io/v1alpha1
kind: ReplicatedStateMachine
metadata:
  name: postgres
spec:
  replicas: 3
  serviceName: postgres-headless
  selector:
    matchLabels:
      app: postgres
  # After a full stop, Patroni compares the members before it elects one, so the pods must start together.
  podManagementPolicy: Parallel
  memberUpdateStrategy: Serial
  # This lets the pods write to their volumes. Unlike an fsGroup in the template, it is left out on OpenShift.
  defaultFsGroup: 65532

  # The operator creates this Secret for a new group, and never changes or deletes it. To choose the password, create it first.
  credential:
    generatePassword: true
    username: { value: postgres }
    password:
      valueFrom: &password
        secretKeyRef: { name: postgres-password, key: password }

  service:
    spec:
      ports:
        - { name: postgres, port: 5432, targetPort: postgres }
  alternativeServices:
    - metadata:
        name: postgres-read
      spec:
        selector:
          app: postgres
          rsm.workloads.kubeblocks.io/access-mode: Readonly
        ports:
          - { name: postgres, port: 5432, targetPort: postgres }

  # A standby counts as a voter, because it confirms commits and the election needs its position.
  roles:
    - { name: primary, accessMode: ReadWrite, canVote: true, isLeader: true }
    - { name: standby, accessMode: Readonly, canVote: true, isLeader: false }
  roleProbe:
    periodSeconds: 1
    timeoutSeconds: 2
    customHandler:
      - command:
          - |
            is() { curl --silent --fail --head --output /dev/null "http://localhost:8008/$1"; }
            # Patroni 4.0 leaves a new group's commits asynchronous until a standby has joined, so clients wait for that.
            is_asynchronous() {
              names=$(PGPASSWORD=$KB_RSM_PASSWORD psql -h localhost -U postgres -Atc 'SHOW synchronous_standby_names') && [ -z "$names" ]
            }
            if is primary && ! is_asynchronous; then echo primary; elif is replica; then echo standby; fi

  # A new pod copies the primary by itself, so there is no action for joining or leaving.
  membershipReconfiguration:
    switchoverAction:
      command:
        - sh
        - -c
        - |
          trap 'exit 1' TERM
          old=$KB_RSM_LEADER_HOST new=$KB_RSM_TARGET_HOST
          until curl --silent --fail --output /dev/null "http://$new:8008/primary"; do
            # curl reads the password from the environment, which keeps it off the command line.
            curl --silent --variable %KB_RSM_PASSWORD --expand-user 'postgres:{{KB_RSM_PASSWORD}}' \
              --json "{\"leader\": \"${old%%.*}\", \"candidate\": \"${new%%.*}\"}" "http://$old:8008/switchover"
            sleep 1
          done

  # To take backups, add `storages` here, as docs/backups.md shows. A Restore with `fromPod` needs none.
  backup:
    format: postgres-17-base
    backupAction:
      command:
        - sh
        - -c
        - |
          if [ -n "${KB_RSM_SOURCE_DIR:-}" ]; then exec tar --create --directory "$KB_RSM_SOURCE_DIR/pgdata" .; fi
          # This fails if more than wal_keep_size is written while it runs.
          PGPASSWORD=$KB_RSM_PASSWORD exec pg_basebackup --host "$KB_RSM_TARGET_HOST" --username postgres \
            --format tar --pgdata - --wal-method fetch --checkpoint fast
    # This recovers the copy, and gives the account `postgres` the group's current password.
    restoreAction:
      command:
        - sh
        - -c
        - |
          set -eu
          eval "$1"
          export PGDATA="$KB_RSM_DATA_DIR/pgdata" PGHOST="$TMPDIR"
          mkdir "$PGDATA"
          cd "$PGDATA"
          tar --extract --ignore-zeros
          if [ -e backup_manifest ]; then pg_verifybackup . && rm backup_manifest || exit; fi
          rm -f postmaster.pid standby.signal recovery.signal
          chmod u=rwx,go=,g-s .
          echo 'local all all trust' >"$TMPDIR/hba"
          pg_ctl start --timeout 86400 --options "-k $PGHOST -h '' -c hba_file=$TMPDIR/hba -c synchronous_standby_names= \
            -c ident_file=$PGDATA/pg_ident.conf -c shared_buffers=32MB -c log_statement=none -c log_min_error_statement=panic"
          psql --no-psqlrc --set ON_ERROR_STOP=1 --username postgres <<'END'
          \getenv password KB_RSM_PASSWORD
          ALTER ROLE postgres PASSWORD :'password';
          END
          pg_ctl stop --timeout 86400
          touch ../restored
        - sh
        # PostgreSQL's programs refuse a user ID that has no name, so this gives it one.
        - &name-the-user |
          export NSS_WRAPPER_PASSWD="${TMPDIR:-/tmp}/passwd" NSS_WRAPPER_GROUP=/etc/group
          echo "postgres:x:$(id -u):$(id -g)::${TMPDIR:-/tmp}:/bin/sh" >"$NSS_WRAPPER_PASSWD"
          export LD_PRELOAD=libnss_wrapper.so
    verifyAction:
      command: [pg_checksums, --check, $(KB_RSM_DATA_DIR)/pgdata]

  template:
    metadata:
      labels:
        app: postgres
        # Patroni finds the members by both labels.
        cluster-name: postgres
    spec:
      enableServiceLinks: false
      serviceAccountName: postgres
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
              app: postgres
      volumes:
        - { name: tmp, emptyDir: {} }
      containers:
        - name: postgres
          image: quorate.invalid/postgres:17
          ports:
            - { name: postgres, containerPort: 5432 }
            - { name: patroni, containerPort: 8008 }
          env:
            - { name: PATRONI_SUPERUSER_PASSWORD, valueFrom: *password }
            - { name: PATRONI_REPLICATION_PASSWORD, valueFrom: *password }
            - { name: PATRONI_RESTAPI_PASSWORD, valueFrom: *password }
            - { name: PATRONI_RESTAPI_USERNAME, value: postgres }
            - { name: PATRONI_KUBERNETES_NAMESPACE, valueFrom: { fieldRef: { fieldPath: metadata.namespace } } }
            - { name: PATRONI_SCOPE, valueFrom: { fieldRef: { fieldPath: "metadata.labels['cluster-name']" } } }
            - { name: APP, valueFrom: { fieldRef: { fieldPath: "metadata.labels['app']" } } }
            - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
            - { name: PGHOST, value: /tmp }
            - { name: PGUSER, value: postgres }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
          # Passes once a standby replicates, so an update never takes down the next one too early.
          readinessProbe:
            httpGet: { path: /readiness, port: patroni }
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: { cpu: 20m, memory: 256Mi }
            limits: { cpu: "2", memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          command:
            - sh
            - -c
            - |
              set -eu
              eval "$1"
              # Patroni's record of the replaced data would bar the restored copy from the election. No other member runs now.
              if [ -e /data/restored ]; then
                account=/var/run/secrets/kubernetes.io/serviceaccount
                for record in leader sync failover config; do
                  code=$(curl --silent --show-error --output /dev/null --write-out '%{http_code}' --request DELETE \
                    --cacert $account/ca.crt --variable token@$account/token --expand-oauth2-bearer '{{token}}' \
                    "https://kubernetes.default.svc/api/v1/namespaces/$PATRONI_KUBERNETES_NAMESPACE/configmaps/$PATRONI_SCOPE-$record")
                  case $code in 200 | 404) ;; *) echo "could not delete $PATRONI_SCOPE-$record: HTTP $code"; exit 1 ;; esac
                done
                rm /data/restored
                sync /data
              fi
              # Kubernetes makes the volume writable for the group, which PostgreSQL refuses.
              if [ -d /data/pgdata ]; then chmod u=rwx,go=,g-s /data/pgdata; fi
              # The lock of a killed server may name a process ID that is in use again in this container.
              rm -f /tmp/.s.PGSQL.5432.lock
              case $POD_IP in *:*) address="[$POD_IP]" ;; *) address=$POD_IP ;; esac
              cat >/tmp/patroni.yaml <<END
              name: $HOSTNAME
              kubernetes: {labels: {app: $APP}}
              restapi: {listen: "*:8008", connect_address: "$address:8008"}
              postgresql:
                listen: "*:5432"
                connect_address: "$address:5432"
                data_dir: /data/pgdata
                pgpass: /tmp/pgpass
                use_unix_socket: true
                authentication: {superuser: {username: postgres}, replication: {username: postgres}}
                parameters: {unix_socket_directories: /tmp}
                pg_hba: [local all all trust, host all all all scram-sha-256, host replication postgres all scram-sha-256]
              # These settings take effect when the group is created or restored.
              bootstrap:
                initdb: [data-checksums]
                dcs:
                  ttl: 20
                  loop_wait: 2
                  retry_timeout: 8
                  synchronous_mode: quorum
                  synchronous_mode_strict: true
                  # The primary keeps serving while the API server is down, provided that it reaches every standby.
                  failsafe_mode: true
                  postgresql:
                    use_pg_rewind: true
                    parameters: {shared_buffers: 64MB, max_wal_size: 256MB, wal_keep_size: 256MB, max_slot_wal_keep_size: 512MB}
              END
              exec patroni /tmp/patroni.yaml
            - sh
            - *name-the-user

  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 2Gi
---
# Only the members and the operator's Jobs may reach Patroni.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: postgres
spec:
  podSelector:
    matchLabels:
      app: postgres
  policyTypes: [Ingress]
  ingress:
    # Clients, and the operator, which asks each pod's agent for its role on port 7373.
    - ports:
        - { port: 5432 }
        - { port: 7373 }
    - ports:
        - { port: 8008 }
      from:
        - podSelector:
            matchLabels:
              app: postgres
        - podSelector:
            matchExpressions:
              - { key: rsm.workloads.kubeblocks.io/job-type, operator: Exists }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: postgres
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: postgres
rules:
  - { apiGroups: [""], resources: [pods], verbs: [list, watch, patch] }
  - { apiGroups: [""], resources: [configmaps], verbs: [list, watch, create] }
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [postgres-config, postgres-leader, postgres-sync, postgres-failover]
    verbs: [get, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: postgres
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: postgres }
subjects:
  - { kind: ServiceAccount, name: postgres }
