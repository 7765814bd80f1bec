{{/* What the Prometheus Operator needs to scrape one operator. The Service's name becomes the job's. Takes `root` and `name`. */}}

{{- define "quorate.monitor" -}}
{{- $monitor := .root.Values.metrics.serviceMonitor -}}
apiVersion: v1
kind: Service
metadata:
  name: quorate-{{ .name }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "quorate.selector" . | nindent 4 }}
  ports:
    - { name: admin, port: 8080, targetPort: admin }
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: quorate-{{ .name }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels: {{- merge (dict) ($monitor.labels | default dict) (include "quorate.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "quorate.selector" . | nindent 6 }}
  endpoints:
    - port: admin
      {{- with $monitor.interval }}
      interval: {{ . }}
      {{- end }}
      # So that `namespace` stays that of the resource.
      honorLabels: true
{{- end }}
