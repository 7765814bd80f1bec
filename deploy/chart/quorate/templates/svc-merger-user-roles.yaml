{{- /*
Roles for the people who use merges. Neither can write status: the operator creates Services from the snapshots there.
With watchNamespace they are Roles of that namespace, since the policy then guards no other.
*/}}
{{- if .Values.svcMerger.enabled }}
{{- $watched := .Values.watchNamespace }}
{{- $verbs := dict "view" "get, list, watch" "edit" "get, list, watch, create, update, patch, delete, deletecollection" }}
{{- range $role, $allowed := $verbs }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ ternary "ClusterRole" "Role" (empty $watched) }}
metadata:
  name: quorate-svc-merger-{{ $role }}
  {{- with $watched }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "quorate.labels" (dict "root" $ "name" "svc-merger") | nindent 4 }}
    {{- if and (empty $watched) (or (eq $role "view") $.Values.svcMerger.admissionPolicy) }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
    {{- end }}
rules:
  - apiGroups: [newproj.controller.proj]
    resources: [svcmergerobjs]
    verbs: [{{ $allowed }}]
{{- end }}
{{- end }}
