description: A group that is scaled as kubectl does it can spare one of four and two of five.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {replicas: 4, membershipReconfiguration: null}}
  - {expect: rsm/etcd, is: Ready}
  - {expect: pdb/etcd, has: {spec: {maxUnavailable: 1}}}
  - {patch: rsm/etcd, subresource: scale, with: {spec: {replicas: 5}}}
  - {expect: rsm/etcd, is: Ready, has: {status: {replicas: 5}}}
  - {expect: pdb/etcd, has: {spec: {maxUnavailable: 2}, status: {disruptionsAllowed: 2}}}
  - {patch: rsm/etcd, subresource: scale, with: {spec: {replicas: 2}}}
  - {expect: rsm/etcd, is: Ready, has: {status: {replicas: 2}}}
  - {expect: pdb, count: 0}
  - {patch: rsm/etcd, subresource: scale, with: {spec: {replicas: 1}}}
  - {expect: rsm/etcd, is: Ready, has: {status: {replicas: 1}}}
  - {expect: pdb, count: 0}
