{{- /* The NdbCluster operator. Its own image also brings the agent into pods, which so need its pull secrets. */}}
{{- if .Values.ndb.enabled }}
{{- $hardening := .Values.ndb.hardening }}
{{- $env := dict
  "NDB_AGENT_IMAGE" (include "quorate.image" (dict "root" . "name" "ndb-operator"))
  "QUORATE_EXPORTER_IMAGE" (printf "%s/mysqld-exporter:0.17" .Values.image.registry)
  "NDB_PULL_SECRETS" (join "," .Values.image.pullSecrets)
  "NDB_OPERATOR_NAMESPACE" .Release.Namespace
  "NDB_CLUSTER_DOMAIN" .Values.ndb.clusterDomain
  "NDB_HARDEN_PODS" $hardening.enabled
  "NDB_PLATFORM_ASSIGNS_IDS" $hardening.platformAssignsIds
  "NDB_RUN_AS_USER" (int64 $hardening.runAsUser)
  "NDB_RUN_AS_GROUP" (int64 $hardening.runAsGroup)
  "NDB_FS_GROUP" (int64 $hardening.fsGroup)
  "NDB_DEBUG_NODES" .Values.ndb.debugNodes
}}
{{- $operator := dict "root" . "name" "ndb" "values" .Values.ndb "env" $env "watchVariable" "QUORATE_WATCH_NODES" }}
{{ include "quorate.databaseOperator" $operator }}
{{- end }}
