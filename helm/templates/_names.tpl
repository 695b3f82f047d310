{{/* Short enough for the Job's suffix to fit in a label. */}}
{{- define "reviewlens.name" -}}
{{- $name := ternary .Release.Name (printf "%s-reviewlens" .Release.Name) (contains "reviewlens" .Release.Name) -}}
{{- if gt (len $name) 48 -}}
{{- $name = printf "%s-%s" (trunc 39 $name) (sha256sum $name | trunc 8) -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{- define "reviewlens.release" -}}
app.kubernetes.io/name: reviewlens
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "reviewlens.selector" -}}
{{ include "reviewlens.release" . }}
app.kubernetes.io/component: consumer
{{- end }}

{{/* Ends inside `labels`, so that a caller can add more. */}}
{{- define "reviewlens.metadata" -}}
name: {{ include "reviewlens.name" . }}
namespace: {{ quote .Release.Namespace }}
labels:
  {{- include "reviewlens.release" . | nindent 2 }}
  app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
