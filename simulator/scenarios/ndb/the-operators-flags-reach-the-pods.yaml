description: Hardened pods in another DNS domain form a cluster like any others.
flags: {ndb: [--harden-pods, --cluster-domain, example.org, --pull-secrets, ours]}
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {imagePullSecretName: theirs}}
  - expect: ndb/db
    is: UpToDate
  - expect: pods
    has: {spec: {securityContext: {runAsUser: 27}, imagePullSecrets: [{name: theirs}, {name: ours}]}}
  - expect: configmap/db-config
    has: {data: {config.ini: "*db-ndbmtd-1.db-ndbmtd.default.svc.example.org*"}}
