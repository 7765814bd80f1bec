description: A source admits only some addresses. The merged load balancer does not open its pods to everyone.
steps:
  - apply: ../../../operators/svc-merger/examples/apps.yaml
  - {patch: service/blue, with: {spec: {type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.0/24]}}}
  - apply: ../../../operators/svc-merger/examples/merge.yaml
    with: {spec: {type: LoadBalancer, sources: Keep}}
  - {expect: service/web, has: {spec: {loadBalancerSourceRanges: [192.0.2.0/24]}}}
  - {patch: service/blue, with: {spec: {loadBalancerSourceRanges: [192.0.2.0/25]}}}
  - {expect: service/web, has: {spec: {loadBalancerSourceRanges: [192.0.2.0/25]}}}
  - say: Ranges that the user sets on the merged Service stay.
  - {patch: service/web, with: {spec: {loadBalancerSourceRanges: [0.0.0.0/0]}}}
  - {expect: service/web, has: {spec: {loadBalancerSourceRanges: [0.0.0.0/0]}}, for: 1m}
  - {patch: svcmergerobj/web, with: {spec: {type: ClusterIP}}}
  - {expect: service/web, has: {spec: {type: ClusterIP, loadBalancerSourceRanges: null}}}
