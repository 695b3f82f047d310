{{- $settings := .Values.settings }}
{{- $_ := required "set settings.bootstrap_servers to your brokers, as host:port" $settings.bootstrap_servers }}
{{- if and (hasPrefix "/bundles/" $settings.bundle) (not .Values.bundleVolume) (not .Values.volumeMounts) }}
{{- fail "settings.bundle is under /bundles: set bundleVolume to the volume that holds it" }}
{{- end }}
{{- $files := dict }}
{{- range $name, $secret := .Values.secrets }}
{{- if hasKey $settings $name }}
{{- fail (printf "%s is in both settings and secrets: keep one" $name) }}
{{- end }}
{{- if hasSuffix "_file" $name }}
{{- $_ := set $files $name $secret }}
{{- end }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "reviewlens.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "reviewlens.selector" . | nindent 6 }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {{ toJson .Values.rollingUpdate }}
  {{- /* A pod that fails on its first reviews stops the roll-out. */}}
  minReadySeconds: 10
  progressDeadlineSeconds: {{ add .Values.startupSeconds 600 }}
  template:
    metadata:
      labels: {{ merge (include "reviewlens.selector" . | fromYaml) .Values.podLabels | toJson }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      {{- include "reviewlens.pod" . | nindent 6 }}
      {{- include "reviewlens.placement" .Values | trim | nindent 6 }}
      {{- /* After the drain, the Kafka clients and the models take up to 10 s to close. */}}
      terminationGracePeriodSeconds: {{ add (ceil $settings.drain_seconds) 15 }}
      containers:
        - name: reviewlens
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default (printf "%s-%s" .Chart.AppVersion $settings.device) }}"
          {{- include "reviewlens.container" . | nindent 10 }}
          args: [serve]
          {{- /* In the pod and not in a ConfigMap, so that a change rolls out and rolls back. */}}
          env:
            {{- include "reviewlens.env" . | nindent 12 }}
            {{- range $name, $value := $settings }}
            - name: REVIEWLENS_{{ upper $name }}
              {{- if kindIs "slice" $value }}
              value: {{ join "," $value | quote }}
              {{- else if kindIs "string" $value }}
              value: {{ quote $value }}
              {{- else }}
              {{- /* `quote` alone writes a million as 1e+06. */}}
              value: {{ toJson $value | quote }}
              {{- end }}
            {{- end }}
            {{- range $name, $secret := .Values.secrets }}
            - name: REVIEWLENS_{{ upper $name }}
              {{- if hasKey $files $name }}
              value: /secrets/{{ $name }}
              {{- else }}
              valueFrom: {secretKeyRef: {{ toJson $secret }}}
              {{- end }}
            {{- end }}
          ports:
            - {name: http, containerPort: {{ $settings.http_port }}}
          {{- /* /livez passes while a bundle loads, so it would not notice a download that hangs. */}}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: {{ div .Values.startupSeconds 2 }}
          {{- /* Not /healthz: that also fails for a paused partition, which no restart mends. */}}
          livenessProbe:
            httpGet: {path: /livez, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          volumeMounts:
            {{- include "reviewlens.mounts" . | nindent 12 }}
            {{- if .Values.bundleVolume }}
            - {name: bundles, mountPath: /bundles, readOnly: true}
            {{- end }}
            {{- if $files }}
            - {name: secrets, mountPath: /secrets, readOnly: true}
            {{- end }}
      volumes:
        {{- include "reviewlens.volumes" . | nindent 8 }}
        {{- if $files }}
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              {{- range $name, $secret := $files }}
              - secret:
                  name: {{ quote $secret.name }}
                  items: [{key: {{ quote $secret.key }}, path: {{ $name }}}]
              {{- end }}
        {{- end }}
