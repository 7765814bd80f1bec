{{- /* The ReplicatedStateMachine operator. */}}
{{- if .Values.rsm.enabled }}
{{- $env := dict
  "RSM_AGENT_IMAGE" (include "quorate.image" (dict "root" . "name" "rsm-agent"))
  "RSM_COMPATIBILITY_MODE" .Values.rsm.compatibilityMode
  "RSM_ACTION_DEADLINE_SECONDS" (int64 .Values.rsm.actionDeadlineSeconds)
}}
{{- $operator := dict "root" . "name" "rsm" "values" .Values.rsm "env" $env "watchVariable" "RSM_WATCH_NODES" }}
{{ include "quorate.databaseOperator" $operator }}
{{- end }}
