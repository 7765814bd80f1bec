description: At an older crVersion, an init image from a registry with a port is used as it is. An empty version is filled in.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {crVersion: 1.13.0, initImage: "registry:5000/operator:1", pxc: {size: 1}}}
  - expect: statefulset/db-pxc
    has: {spec: {template: {spec: {initContainers: [image: "registry:5000/operator:1"]}}}}
  - patch: pxc/db
    with: {spec: {crVersion: null}}
  - expect: pxc/db
    is: ready
    has: {spec: {crVersion: 1.14.0}}
