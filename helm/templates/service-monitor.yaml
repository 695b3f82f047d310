{{- if .Values.serviceMonitor.enabled }}
apiVersion: v1
kind: Service
metadata:
  {{- include "reviewlens.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  {{- /* An unready pod's metrics are the ones that matter most. */}}
  publishNotReadyAddresses: true
  selector:
    {{- include "reviewlens.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.settings.http_port }}, targetPort: http}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "reviewlens.metadata" . | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "reviewlens.release" . | nindent 6 }}
  endpoints:
    - {port: http, path: /metrics, interval: {{ .Values.serviceMonitor.interval }}}
{{- end }}
