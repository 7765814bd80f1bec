apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: mirror }
rules:
  - { apiGroups: [""], resources: [configmaps, secrets], verbs: [get, list, watch, create, patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: mirror }
roleRef: { kind: Role, name: mirror }
subjects: [{ kind: ServiceAccount, name: mirror }]
