description: The pods pull the agent with the operator's Secrets and only if they lack it. On OpenShift they name no fsGroup.
flags: {pxc: [--pull-secrets, "ours,theirs", --platform, openshift]}
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {imagePullPolicy: Always, imagePullSecrets: [{name: theirs}]}}}
  - {expect: pxc/db, is: ready}
  - expect: pod/db-pxc-0
    has:
      spec:
        imagePullSecrets: [{name: theirs}, {name: ours}]
        initContainers: [{imagePullPolicy: IfNotPresent}]
        containers: [{imagePullPolicy: Always}]
        securityContext: {fsGroup: null}
