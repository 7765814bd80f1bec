description: The operator never sees a pause and a label that come and go. The end state is right.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 1}}}
  - expect: pxc/db
    is: ready
  - inject: operator-down
  - patch: pxc/db
    with: {spec: {pause: true, pxc: {labels: {passing: "yes"}}}}
  - patch: pxc/db
    with: {spec: {pause: null, pxc: {size: 2, labels: null}}}
  - heal: operator-down
  - expect: pxc/db
    is: ready
    has: {status: {pxc: {ready: 2}}}
  - expect: history
    of: [delete pod/*]
    equals: []
