{{- if ((.Values.metrics).prometheusRule).enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ printf "%s-alerts" .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) (.Values.metrics.prometheusRule.labels | default dict) (dict "app.kubernetes.io/part-of" "quorate") | toYaml | nindent 4 }}
spec: {{- .Files.Get "alerts.yaml" | trim | nindent 2 }}
{{- end }}
