apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "reviewlens.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.disruptionBudget.maxUnavailable }}
  {{- /* Every pod is unready while Kafka is down, and that must not hold up a node's drain. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "reviewlens.selector" . | nindent 6 }}
