{{- define "reviewlens.training" -}}
{{- $training := .Values.training -}}
{{- $out := printf "/bundles/%s" (required "set training.name to the new bundle's name" $training.name) -}}
{{- if not (and .Values.bundleVolume $training.dataVolume) -}}
{{- fail "training reads training.dataVolume and writes to bundleVolume: set both" -}}
{{- end -}}
{{- if eq $out (clean .Values.settings.bundle) -}}
{{- fail "training would replace the bundle in use and leave none to roll back to: change training.name" -}}
{{- end -}}
{{- $args := list "train" $training.recipe "--data" (clean (printf "/data/%s" $training.data)) "--out" $out "--report" (printf "%s.validation.html" $out) -}}
{{- with $training.from -}}
{{- $args = concat $args (list "--from" .) -}}
{{- end -}}
{{/* A new pod carries on from the checkpoints. A failed gate or a bad argument would only recur. */ -}}
backoffLimit: 3
podFailurePolicy:
  rules:
    - action: Ignore
      onPodConditions: [{type: DisruptionTarget, status: "True"}]
    - action: FailJob
      onExitCodes: {operator: In, values: [1, 2]}
template:
  metadata:
    labels: {{ merge (dict "app.kubernetes.io/component" "training") (include "reviewlens.release" . | fromYaml) .Values.podLabels | toJson }}
    annotations: {{ toJson .Values.podAnnotations }}
  spec:
    {{- include "reviewlens.pod" . | nindent 4 }}
    {{- include "reviewlens.placement" $training | trim | nindent 4 }}
    restartPolicy: Never
    containers:
      - name: train
        image: "{{ .Values.image.repository }}:{{ $training.imageTag | default (printf "%s-train" .Chart.AppVersion) }}"
        {{- include "reviewlens.container" . | nindent 8 }}
        args: {{ concat $args $training.args | toJson }}
        env:
          {{- include "reviewlens.env" . | nindent 10 }}
        resources: {{ toJson $training.resources }}
        volumeMounts:
          {{- include "reviewlens.mounts" . | nindent 10 }}
          - {name: bundles, mountPath: /bundles}
          - {name: data, mountPath: /data, readOnly: true}
    volumes:
      {{- include "reviewlens.volumes" . | nindent 6 }}
      - {{ merge (dict "name" "data") $training.dataVolume | toJson }}
{{- end }}

{{- if .Values.training.enabled }}
{{- $spec := include "reviewlens.training" . }}
{{- /* A Job cannot be changed, so other values make another Job. */}}
{{- $name := printf "%s-train-%s" (include "reviewlens.name" .) (sha256sum $spec | trunc 8) }}
apiVersion: batch/v1
kind: Job
metadata: {{ set (include "reviewlens.metadata" . | fromYaml) "name" $name | toJson }}
spec:
  {{- $spec | nindent 2 }}
{{- end }}
