{{/* What a database operator may do about nodes. Each takes `root`, `name` and `values` (its block of the values). */}}

{{- define "quorate.watchesNodes" -}}
{{- ternary .values.watchNodes (empty .root.Values.watchNamespace) (kindIs "bool" .values.watchNodes) }}
{{- end }}

{{/* The variables about lost members. `helm upgrade --reuse-values` brings no new defaults, so a value may be absent. */}}
{{- define "quorate.replacement" -}}
{{- if hasKey .values "replaceLostMembers" }}
QUORATE_REPLACE_LOST_MEMBERS: {{ quote .values.replaceLostMembers }}
{{- end }}
{{- if hasKey .values "replaceAfterSeconds" }}
QUORATE_REPLACE_AFTER_SECONDS: {{ int64 .values.replaceAfterSeconds | quote }}
{{- end }}
{{- end }}

{{/* The rights beyond the watched namespace. Without watchNamespace, the operator's ClusterRole has them. */}}
{{- define "quorate.nodeRights" -}}
{{- if and (eq (include "quorate.watchesNodes" .) "true") .root.Values.watchNamespace }}
{{- $name := printf "quorate-%s-nodes-%s" .name .root.Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
rules:
  - { apiGroups: [""], resources: [nodes], verbs: [list, watch] }
  - { apiGroups: [""], resources: [persistentvolumes], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: quorate-{{ .name }}, namespace: {{ .root.Release.Namespace | quote }} }
{{- end }}
{{- end }}

{{/* All that a database operator has. Also takes `env`, and `watchVariable`, the name of its variable for watchNodes. */}}
{{- define "quorate.databaseOperator" -}}
{{- $_ := set .env .watchVariable (include "quorate.watchesNodes" .) }}
{{- with .root.Values.platform }}
{{- $_ = set $.env "QUORATE_PLATFORM" . }}
{{- end }}
{{- $_ = merge .env (include "quorate.replacement" . | fromYaml) -}}
{{ include "quorate.operator" . }}
{{- include "quorate.nodeRights" . }}
{{- end }}
