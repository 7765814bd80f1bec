description: A cluster that has never run takes the operator's new image. One that the resource names applies for as long as it does.
flags: {pxc: [--init-image, "operator:1"]}
steps:
  - {inject: unschedulable, into: pod/db-pxc-0}
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 1}}}
  - expect: pod/db-pxc-0
  - upgrade: {pxc: [--init-image, "operator:2"]}
  - {expect: statefulset/db-pxc, has: {spec: {template: {spec: {initContainers: [image: "operator:2"]}}}}}
  - {expect: pod/db-pxc-0, has: {spec: {initContainers: [image: "operator:2"]}}}
  - heal: unschedulable
  - {expect: pxc/db, is: ready}
  - {patch: pxc/db, with: {spec: {initContainer: {image: "mine:1"}}}}
  - {expect: statefulset/db-pxc, has: {spec: {template: {spec: {initContainers: [image: "mine:1"]}}}}}
  - {expect: pxc/db, is: ready}
  - {patch: pxc/db, with: {spec: {initContainer: null}}}
  - {expect: statefulset/db-pxc, has: {spec: {template: {spec: {initContainers: [image: "operator:2"]}}}}}
