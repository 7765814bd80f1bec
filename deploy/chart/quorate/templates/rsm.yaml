{{- /* The ReplicatedStateMachine operator. */}}
{{- if .Values.rsm.enabled }}
{{- $env := dict
  "RSM_AGENT_IMAGE" (include "quorate.image" (dict "root" . "name" "rsm-agent"))
  "RSM_COMPATIBILITY_MODE" .Values.rsm.compatibilityMode
  "RSM_ACTION_DEADLINE_SECONDS" (int64 .Values.rsm.actionDeadlineSeconds)
  "QUORATE_PULL_SECRETS" (join "," .Values.image.pullSecrets)
}}
{{- range $name, $resources := dict "RSM_AGENT_RESOURCES" .Values.rsm.agentResources "RSM_ACTION_RESOURCES" .Values.rsm.actionResources }}
{{- if kindIs "map" $resources }}
{{- $_ := set $env $name (toJson $resources) }}
{{- end }}
{{- end }}
{{- $operator := dict "root" . "name" "rsm" "values" .Values.rsm "env" $env "watchVariable" "RSM_WATCH_NODES" }}
{{ include "quorate.databaseOperator" $operator }}
{{- end }}
