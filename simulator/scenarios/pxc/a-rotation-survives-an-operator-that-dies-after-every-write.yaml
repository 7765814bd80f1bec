description: The operator's own password changes while it crash-loops, and monitor's changes again before the first is done.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 1}}}
  - expect: pxc/db
    is: ready
  - inject: operator-crash-loop
  - patch: secret/db-secrets
    with: {stringData: {operator: new-operator, monitor: second}}
  - expect: secret/internal-db
    has: {data: {monitor: c2Vjb25k}}
  - patch: secret/db-secrets
    with: {stringData: {monitor: third}}
  - expect: galera/db
    has: {passwords: {operator: [new-operator], monitor: [third]}, outages: 0}
  - heal: operator-crash-loop
