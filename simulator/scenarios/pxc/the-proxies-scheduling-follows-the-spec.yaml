description: Scheduling fields that are changed after creation reach the proxies, and a label that is removed goes.
steps:
  - apply: ../../../operators/pxc/examples/cluster.yaml
    with: {spec: {allowUnsafeConfigurations: true, pxc: {size: 1}, haproxy: {size: 1, labels: {passing: "yes"}}}}
  - expect: pxc/db
    is: ready
  - patch: pxc/db
    with:
      spec:
        haproxy:
          {labels: null, nodeSelector: {kubernetes.io/os: linux}, priorityClassName: high, runtimeClassName: runc, gracePeriod: 7}
  - expect: pod/db-haproxy-0
    has:
      metadata: {labels: {passing: null}}
      spec:
        {nodeSelector: {kubernetes.io/os: linux}, priorityClassName: high, runtimeClassName: runc, terminationGracePeriodSeconds: 7}
