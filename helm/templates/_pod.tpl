{{/* What the consumer's pods and the training pod have in common. */}}

{{- define "reviewlens.pod" -}}
automountServiceAccountToken: false
{{- /* A Service named reviewlens would otherwise inject REVIEWLENS_* variables. */}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
  fsGroupChangePolicy: OnRootMismatch
  {{- range $name, $id := .Values.podIds }}
  {{ $name }}: {{ int64 $id }}
  {{- end }}
{{- with .Values.serviceAccountName }}
serviceAccountName: {{ quote . }}
{{- end }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- end }}

{{/* Takes the values of the consumer or of the training Job. */}}
{{- define "reviewlens.placement" -}}
{{- range $name, $value := pick . "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "runtimeClassName" "priorityClassName" }}
{{- with $value }}
{{ $name }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "reviewlens.container" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
command: [reviewlens]
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "reviewlens.env" -}}
{{/* Downloads from Hugging Face are kept under it. */ -}}
- {name: HOME, value: /tmp}
{{- range .Values.env }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{- define "reviewlens.volumes" -}}
- {name: tmp, emptyDir: {}}
{{- with .Values.bundleVolume }}
- {{ merge (dict "name" "bundles") . | toJson }}
{{- end }}
{{- range .Values.volumes }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{- define "reviewlens.mounts" -}}
- {name: tmp, mountPath: /tmp}
{{- range .Values.volumeMounts }}
- {{ toJson . }}
{{- end }}
{{- end }}
