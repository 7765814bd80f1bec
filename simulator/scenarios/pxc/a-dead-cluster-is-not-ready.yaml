description: A cluster that loses its primary component is in the state error, and its condition Ready is false until it is back.
steps:
  - {apply: ../../manifests/pxc.yaml, with: {spec: {pxc: {size: 1}}}}
  - {expect: pxc/db, is: ready}
  - {inject: slow-action, into: bootstrap}
  - {inject: crash, into: pods}
  - expect: pxc/db
    is: error
    because: lost its primary component
    has: {status: {conditions: [{type: Ready, status: "False"}, {type: error, status: "True"}]}}
  - heal: slow-action
  - {expect: pxc/db, is: Ready, has: {status: {conditions: [{type: Ready, status: "True"}, {type: error, status: "False"}]}}}
