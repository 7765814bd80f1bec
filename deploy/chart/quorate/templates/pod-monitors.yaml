{{- /* What the Prometheus Operator needs to scrape the databases. Each series gets the `name` of its resource. */}}
{{- if ((.Values.metrics).podMonitor).enabled }}
{{- $monitor := .Values.metrics.podMonitor }}
{{- $pxc := dict "operator" "pxc" "nameLabel" "app_kubernetes_io_instance" }}
{{- $percona := dict "app.kubernetes.io/managed-by" "percona-xtradb-cluster-operator" }}
{{- $targets := list
  (merge (dict "job" "mysql" "port" "mysqld-metrics" "selector" (merge (dict "app.kubernetes.io/component" "pxc") $percona)) $pxc)
  (merge (dict "job" "haproxy" "port" "mysql" "number" 8404 "selector" (merge (dict "app.kubernetes.io/component" "haproxy") $percona)) $pxc)
  (dict "operator" "ndb" "nameLabel" "mysql_oracle_com_v1" "job" "mysql" "port" "mysqld-metrics" "selector" (dict "mysql.oracle.com/node-type" "mysqld"))
}}
{{- range $targets }}
{{- if (index $.Values .operator).enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: quorate-{{ .operator }}-{{ .job }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (dict) ($monitor.labels | default dict) (dict "app.kubernetes.io/part-of" "quorate") | toYaml | nindent 4 }}
spec:
  {{- if $.Values.watchNamespace }}
  namespaceSelector: { matchNames: [{{ $.Values.watchNamespace | quote }}] }
  {{- else }}
  namespaceSelector: { any: true }
  {{- end }}
  selector:
    matchLabels: {{- toYaml .selector | nindent 6 }}
  podMetricsEndpoints:
    - port: {{ .port }}
      {{- with $monitor.interval }}
      interval: {{ . }}
      {{- end }}
      relabelings:
        # The default job would start with the release's namespace, and the alerts would take it for an operator's.
        - { targetLabel: job, replacement: {{ .job }} }
        - { targetLabel: name, sourceLabels: [__meta_kubernetes_pod_label_{{ .nameLabel }}] }
        {{- with .number }}
        # The pod does not declare this port, as under Percona's operator.
        - { targetLabel: __address__, sourceLabels: [__address__], regex: "(.+):[0-9]+", replacement: "${1}:{{ . }}" }
        {{- end }}
{{- end }}
{{- end }}
{{- end }}
