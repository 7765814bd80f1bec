description: The older fields make a load balancer at the default crVersion, so their source ranges and annotations apply too.
steps:
  - apply: ../../../operators/pxc/examples/cluster.yaml
    with:
      spec:
        haproxy: {serviceType: LoadBalancer, loadBalancerSourceRanges: [10.0.0.0/8], serviceAnnotations: {internal: "true"}}
  - expect: service/db-haproxy
    has: {metadata: {annotations: {internal: "true"}}, spec: {type: LoadBalancer, loadBalancerSourceRanges: [10.0.0.0/8]}}
