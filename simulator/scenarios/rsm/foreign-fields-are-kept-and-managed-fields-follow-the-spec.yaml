description: >
  Others' labels, annotations and Service fields are kept. Ours are updated and removed with the spec, and drift is
  undone.
steps:
  - apply: ../../../operators/rsm/examples/etcd.yaml
    with: {metadata: {annotations: {note: a, note.cm.rsm: b}}, spec: {service: {metadata: {labels: {tier: gold}}}}}
  - expect: rsm/etcd
    is: Ready
  - patch: service/etcd
    with: {metadata: {annotations: {theirs: kept}}, spec: {sessionAffinity: ClientIP, selector: {app: drifted}}}
  - patch: configmap/etcd-rsm-env
    with: {data: {EXTRA: dropped, KB_RSM_N: "9"}}
  - patch: rsm/etcd
    with: {metadata: {annotations: {note: null, note.cm.rsm: c}}, spec: {service: {metadata: null}}}
  - expect: service/etcd
    has:
      metadata: {annotations: {theirs: kept}, labels: {tier: null}}
      spec: {sessionAffinity: ClientIP, selector: {app: etcd}}
  - expect: configmap/etcd-rsm-env
    has: {metadata: {annotations: {note: c}}, data: {EXTRA: null, KB_RSM_N: "3"}}
  - expect: statefulset/etcd
    has: {metadata: {annotations: {note: null}}}

  - say: An edit of the pods' spec is undone, but the annotation of `kubectl rollout restart` stays.
  - patch: statefulset/etcd
    with: {spec: {template: {metadata: {annotations: {restartedAt: now}}, spec: {hostname: intruder}}}}
  - expect: pods
    labels: {app: etcd}
    count: 3
    has: {metadata: {annotations: {restartedAt: now}}}
  - expect: statefulset/etcd
    has: {spec: {template: {spec: {hostname: null}}}}
  - expect: rsm/etcd
    is: Ready
  - expect: quiet
    for: 2m
