description: OpenShift is recognised by its API group, and needs no setting.
steps:
  - apply:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: securitycontextconstraints.security.openshift.io}
      spec:
        group: security.openshift.io
        scope: Cluster
        names: {kind: SecurityContextConstraints, plural: securitycontextconstraints}
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  - upgrade: {}
  - apply: ../../manifests/ndb.yaml
  - {expect: ndb/db, is: UpToDate}
  - expect: pods
    where: {spec: {securityContext: {runAsNonRoot: true, runAsUser: null, fsGroup: null}}}
    count: 5
