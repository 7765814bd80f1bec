{{- /* The PerconaXtraDBCluster operator. Its own image is also the init image that brings the agent into pods. */}}
{{- if .Values.pxc.enabled }}
{{- $env := dict
  "PXC_INIT_IMAGE" (include "quorate.image" (dict "root" . "name" "pxc-operator"))
  "QUORATE_EXPORTER_IMAGE" (printf "%s/mysqld-exporter:0.17" .Values.image.registry)
  "PXC_CLUSTER_DOMAIN" (.Values.pxc.clusterDomain | default "")
  "QUORATE_PULL_SECRETS" (join "," .Values.image.pullSecrets)
}}
{{- $operator := dict "root" . "name" "pxc" "values" .Values.pxc "env" $env "watchVariable" "QUORATE_WATCH_NODES" }}
{{ include "quorate.databaseOperator" $operator }}
{{- end }}
