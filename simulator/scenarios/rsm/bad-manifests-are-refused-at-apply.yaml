description: What the schema can tell is refused at once, with the field and the remedy.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 257}}
    refused: spec.replicas*256
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {metadata: {name: 3rd.etcd}}
    refused: metadata.name must be
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {roles: [{name: follower}]}}
    refused: "spec.roles*isLeader: true"
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {roles: [{name: Leader, isLeader: true}, {name: leader}]}}
    refused: spec.roles*differ in more than case
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {service: {spec: {ports: []}}}}
    refused: spec.service*spec.ports
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {roleProbe: {builtinHandlerName: null}}}
    refused: spec.roleProbe*set builtinHandlerName or customHandler
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {roleProbe: {builtinHandlerName: mongodb}}}
    refused: spec.roleProbe.builtinHandlerName*use customHandler
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {membershipReconfiguration: {promoteAction: {command: []}}}}
    refused: spec.membershipReconfiguration.promoteAction.command
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {credential: {username: {value: a}, password: {value: b, valueFrom: {secretKeyRef: {name: c, key: d}}}}}}
    refused: spec.credential.password*not both
