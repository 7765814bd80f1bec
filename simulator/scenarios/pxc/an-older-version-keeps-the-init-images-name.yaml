description: At an older crVersion, the operator's image is used as it is, registry port and all. An empty version is filled in.
flags: {pxc: [--init-image, "registry:5000/operator:1"]}
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {crVersion: 1.13.0, pxc: {size: 1}}}
  - expect: statefulset/db-pxc
    has: {spec: {template: {spec: {initContainers: [image: "registry:5000/operator:1"]}}}}
  - patch: pxc/db
    with: {spec: {crVersion: null}}
  - expect: pxc/db
    is: ready
    has: {spec: {crVersion: 1.14.0}}
