{{/* Labels and image names. Each template takes a dict of `root` (the chart's context) and `name`. */}}

{{- define "quorate.selector" -}}
app.kubernetes.io/name: {{ .name }}-operator
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{- end }}

{{- define "quorate.labels" -}}
{{ include "quorate.selector" . }}
app.kubernetes.io/part-of: quorate
app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{- define "quorate.image" -}}
{{ .root.Values.image.registry }}/{{ .name }}:{{ .root.Values.image.tag | default .root.Chart.AppVersion }}
{{- end }}
