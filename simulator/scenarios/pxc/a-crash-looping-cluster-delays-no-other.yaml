description: One cluster's pod crash-loops and its agent is silent. An edit to another cluster applies at once.
steps:
  - inject: broken-image
    into: mariadb:broken
  - apply: ../../manifests/pxc.yaml
    with: {metadata: {name: sick}, spec: {pxc: {size: 1, image: "mariadb:broken"}}}
  - expect: pod/sick-pxc-0
  - inject: unreachable-agents
    into: pod/sick-pxc-0
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 1}}}
  - expect: pxc/db
    is: ready
  - patch: pxc/db
    with: {spec: {pxc: {expose: {labels: {edited: "yes"}}}}}
  - expect: service/db-pxc
    has: {metadata: {labels: {edited: "yes"}}}
    within: 1s
  - delete: pxc/sick
