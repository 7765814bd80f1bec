# A Redis primary and its replica behind a password: just enough to try the built-in role handler.
apiVersion: workloads.kubeblocks.io/v1alpha1
kind: ReplicatedStateMachine
metadata:
  name: redis
spec:
  replicas: 2
  serviceName: redis-headless
  selector:
    matchLabels: { app: redis }
  service:
    spec:
      ports:
        - { name: redis, port: 6379 }
  roles:
    - { name: primary, accessMode: ReadWrite, isLeader: true }
    - { name: secondary, accessMode: Readonly }
  roleProbe:
    builtinHandlerName: redis
  credential:
    username: { value: default }
    password:
      valueFrom: &password
        secretKeyRef: { name: redis, key: password }
  template:
    metadata:
      labels: { app: redis }
    spec:
      containers:
        - name: redis
          image: quorate.invalid/redis:e2e
          workingDir: /tmp
          ports:
            - { name: redis, containerPort: 6379 }
          env:
            - { name: REDISCLI_AUTH, valueFrom: *password }
          command:
            - sh
            - -c
            - |
              [ "$HOSTNAME" = redis-0 ] || set -- --replicaof "$KB_RSM_0_HOSTNAME" 6379
              exec redis-server --repl-diskless-sync-delay 0 "$@" - <<END
              requirepass "$REDISCLI_AUTH"
              masterauth "$REDISCLI_AUTH"
              END
