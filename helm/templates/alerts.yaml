{{- if .Values.alerts.enabled }}
{{- if not .Values.serviceMonitor.enabled }}
{{- fail "the alerts select by the ServiceMonitor's labels: set serviceMonitor.enabled too" }}
{{- end }}
{{- $alerts := .Values.alerts }}
{{- $ours := printf "namespace=%q, job=%q" .Release.Namespace (include "reviewlens.name" .) }}
{{- $sum := "sum by (namespace, job)" }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "reviewlens.metadata" . | nindent 2 }}
    {{- with $alerts.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    - name: reviewlens
      rules:
        {{- /* No pod is no fault where the release is meant to reach zero. */}}
        {{- if ternary .Values.autoscaling.minReplicas .Values.replicas .Values.autoscaling.enabled }}
        - alert: ReviewlensDown
          expr: absent(reviewlens_ready{ {{- $ours }}} == 1)
          for: 5m
          labels:
            severity: critical
            namespace: {{ quote .Release.Namespace }}
            job: {{ include "reviewlens.name" . }}
          annotations:
            summary: No pod is ready. The last line of a pod's log says why.
        {{- end }}

        {{- /* Over a window, because a stuck consumer restarts and its series come and go. */}}
        - alert: ReviewlensStuck
          expr: |
            {{ $sum }} (min_over_time(reviewlens_lag{ {{- $ours }}}[10m])) > 0
            unless {{ $sum }} (rate(reviewlens_stage_seconds_count{ {{- $ours }}, stage="commit"}[10m])) > 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: Reviews are waiting and nothing is committed. /readyz names the fault.

        {{- /* One partition can be stuck while the others commit. */}}
        - alert: ReviewlensFaulting
          expr: {{ $sum }} (increase(reviewlens_faults_total{ {{- $ours }}}[10m])) > 0
          for: 15m
          labels: {severity: critical}
          annotations:
            summary: A broker, decoder or inference fault keeps recurring. The log names it.

        - alert: ReviewlensUnhealthy
          expr: reviewlens_healthy{ {{- $ours }}} == 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: A partition is paused or the consumer is frozen. /healthz says which.

        {{- /* Two pods can report one partition around a rebalance. */}}
        - alert: ReviewlensLagging
          expr: |
            {{ $sum }} (max by (namespace, job, partition) (reviewlens_lag{ {{- $ours }}})) > {{ int64 $alerts.lag }}
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Reviews arrive faster than they are scored. Add replicas or partitions.

        {{- /* The events have no series while every record is refused. */}}
        {{- $dead := printf "%s (rate(reviewlens_dead_letters_total{%s}[10m]))" $sum $ours }}
        - alert: ReviewlensDeadLetters
          expr: |
            {{ $dead }} / (
              {{ $dead }} + {{ $sum }} (rate(reviewlens_events_total{ {{- $ours }}}[10m]))
              or {{ $dead }}
            ) > {{ $alerts.deadLetterShare }}
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Many records are not readable reviews. Their reviewlens-reason header says why.

        - alert: ReviewlensReviewsExpired
          expr: {{ $sum }} (increase(reviewlens_expired_offsets_total{ {{- $ours }}}[30m])) > 0
          labels: {severity: critical}
          annotations:
            summary: Retention deleted reviews before they were read. Raise it, or add replicas.

        {{- /* The mean of 500 probabilities has a standard error under 0.023. */}}
        {{- range $score := list "usefulness_score" "complexity_confidence" }}
        {{- $means := list }}
        {{- range $window := list "[1h]" "[1d] offset 1h" }}
        {{- $total := printf "%s (increase(reviewlens_%s_sum{%s}%s))" $sum $score $ours $window }}
        {{- $count := printf "%s (increase(reviewlens_%s_count{%s}%s))" $sum $score $ours $window }}
        {{- $means = append $means (printf "%s / (%s >= 500)" $total $count) }}
        {{- end }}
        - alert: ReviewlensScoreDrift
          expr: |
            abs(
              {{ first $means }}
              - {{ last $means }}
            ) > {{ $alerts.drift }}
          for: 30m
          labels: {severity: warning, score: {{ $score }}}
          annotations:
            summary: A mean score has left that of the day before. The reviews or the bundle changed.
        {{- end }}
{{- end }}
