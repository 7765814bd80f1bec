description: What the operator adds has requests and limits, and Jobs run where the members may. On OpenShift no id is fixed.
flags: {rsm: [--pull-secrets, ours, --platform, openshift, --action-resources, "{limits: {memory: 77Mi}}"]}
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}}}}}
  - {expect: rsm/etcd, is: Ready}
  - expect: pod/etcd-0
    has:
      spec:
        imagePullSecrets: [{name: ours}]
        securityContext: {runAsUser: null, fsGroup: null}
        containers:
          - name: etcd
          - {name: kb-role-probe, resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 500m, memory: 64Mi}}}
  - {patch: rsm/etcd, with: {spec: {replicas: 4}}}
  - expect: jobs
    where:
      spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, containers: [{resources: {limits: {memory: 77Mi}}}]}}}
    count: 3
