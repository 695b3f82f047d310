{{- if .Values.autoscaling.enabled }}
{{- $scaling := .Values.autoscaling }}
{{- $settings := .Values.settings }}
{{- $sasl := contains "SASL" $settings.security_protocol }}
{{- if not $scaling.partitions }}
{{- fail "set autoscaling.partitions to the number of partitions of the input topic" }}
{{- end }}
{{- /* KEDA's own cap rounds down before it compares, and so lets one idle replica through. */}}
{{- $most := min $scaling.partitions ($scaling.maxReplicas | default $scaling.partitions) }}
{{- if gt (int64 $scaling.minReplicas) $most }}
{{- fail (printf "autoscaling.minReplicas is over the cap of %d: lower it" $most) }}
{{- end }}
{{- $parameters := dict "ssl_ca_file" "ca" "ssl_cert_file" "cert" "ssl_key_file" "key" "ssl_key_password" "keyPassword" "ssl_key_password_file" "keyPassword" "sasl_username" "username" "sasl_password" "password" "sasl_password_file" "password" }}
{{- $authentication := $scaling.authentication }}
{{- if not $authentication }}
{{- if eq $settings.sasl_mechanism "OAUTHBEARER" }}
{{- fail "KEDA cannot use the pod's OAUTHBEARER token: set autoscaling.authentication" }}
{{- end }}
{{- range $name, $_ := $settings }}
{{- if hasSuffix "_file" $name }}
{{- fail (printf "KEDA cannot read settings.%s: move it to secrets, or set autoscaling.authentication" $name) }}
{{- end }}
{{- end }}
{{- if .Values.secrets }}
{{- $authentication = include "reviewlens.name" . }}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  {{- include "reviewlens.metadata" . | nindent 2 }}
spec:
  secretTargetRef:
    {{- range $name, $secret := .Values.secrets }}
    - {{ merge (dict "parameter" (get $parameters $name)) $secret | toJson }}
    {{- end }}
    {{- if and .Values.secrets.ssl_cert_file (not .Values.secrets.ssl_key_file) }}
    - {{ merge (dict "parameter" "key") .Values.secrets.ssl_cert_file | toJson }}
    {{- end }}
  {{- if $settings.sasl_username }}
  env:
    - {parameter: username, name: REVIEWLENS_SASL_USERNAME, containerName: reviewlens}
  {{- end }}
---
{{- end }}
{{- end }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "reviewlens.metadata" . | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "reviewlens.name" . }}
  minReplicaCount: {{ $scaling.minReplicas }}
  maxReplicaCount: {{ $most }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        {{- /* Each change rebalances the group, and the lag of that pause must not cause another. */}}
        scaleUp: {stabilizationWindowSeconds: 60}
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: {{ join "," $settings.bootstrap_servers | nospace | quote }}
        consumerGroup: {{ quote $settings.group }}
        topic: {{ quote $settings.input_topic }}
        offsetResetPolicy: {{ $settings.start_from }}
        lagThreshold: {{ int64 $scaling.lagPerReplica | quote }}
        allowIdleConsumers: "false"
        {{- /* The consumer commits past transaction markers, so any lag is work. A higher threshold would strand the last reviews at zero replicas. */}}
        activationLagThreshold: "0"
        {{- /* These would override or clash with those of the operator's own TriggerAuthentication. */}}
        {{- if not $scaling.authentication }}
        tls: {{ ternary "enable" "disable" (contains "SSL" $settings.security_protocol) }}
        {{- if $sasl }}
        sasl: {{ get (dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512") $settings.sasl_mechanism }}
        {{- end }}
        {{- end }}
      {{- with $authentication }}
      authenticationRef:
        name: {{ quote . }}
      {{- end }}
{{- end }}
