{{- /* The SvcMergerObj operator. */}}
{{- if .Values.svcMerger.enabled }}
{{- $operator := dict "root" . "name" "svc-merger" "values" .Values.svcMerger "env" dict }}
{{ include "quorate.operator" $operator }}
{{- end }}
