image:
  repository: reviewlens
  # By default the chart's appVersion and the device, such as 0.1.0-cpu.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Any setting of `reviewlens serve`: --text-field is text_field. See docs/serving.md.
# bootstrap_servers is required. These are listed because the chart reads them too.
settings:
  input_topic: reviews.new
  group: reviewlens
  start_from: earliest
  bundle: starter
  device: cpu
  security_protocol: PLAINTEXT
  sasl_mechanism: PLAIN
  drain_seconds: 15
  http_port: 8080

# Settings to take from existing Secrets. A *_file one is mounted, and any other is a variable.
#   sasl_password_file: {name: reviewlens, key: password}
secrets: {}

# A volume of bundles, mounted at /bundles.
#   persistentVolumeClaim: {claimName: bundles}
bundleVolume: {}

# Ignored under autoscaling. Replicas beyond the input topic's partitions stand idle.
replicas: 1

# The CPU limit also sets the number of inference threads.
resources:
  requests: {cpu: 2, memory: 1Gi}
  limits: {cpu: 2, memory: 1Gi}

rollingUpdate:
  maxSurge: 1
  maxUnavailable: 0

disruptionBudget:
  maxUnavailable: 1

# How long a pod may take to fetch and load its bundle and to join the group.
startupSeconds: 600

nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
runtimeClassName: ""
priorityClassName: ""

# From here to volumeMounts, the training Job gets these too.
serviceAccountName: ""
podAnnotations: {}
podLabels: {}
# Set each to null where the cluster assigns ids, as OpenShift does.
podIds:
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
# For HF_TOKEN, a proxy, or a decoder's module and PYTHONPATH.
env: []
volumes: []
volumeMounts: []

# Needs KEDA.
autoscaling:
  enabled: false
  # Of the input topic. Required, and the most replicas that there will be.
  partitions: 0
  minReplicas: 1
  # A lower cap than the partitions, such as the number of GPUs. 0 for none.
  maxReplicas: 0
  # A replica is added for each this many reviews of lag.
  lagPerReplica: 10000
  # A TriggerAuthentication of your own, in place of the one made from `secrets`.
  authentication: ""

# Needs the Prometheus Operator. `labels` are those that your Prometheus selects by.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s

# Needs serviceMonitor.
alerts:
  enabled: false
  labels: {}
  lag: 50000
  deadLetterShare: 0.01
  # How far a score's mean over an hour may lie from its mean over the day before.
  drift: 0.1

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

# A Job that runs `reviewlens train` and writes /bundles/NAME, so it needs bundleVolume.
training:
  enabled: false
  # By default the chart's appVersion and -train.
  imageTag: ""
  name: ""
  recipe: adapt
  # The bundle to adapt. Empty for a recipe that starts from its own encoders.
  from: starter
  # A volume of labelled reviews, mounted at /data, and the file or folder in it.
  dataVolume: {}
  data: ""
  # More arguments, such as [--text-field, body].
  args: []
  resources:
    requests: {cpu: 2, memory: 6Gi}
    limits: {cpu: 2, memory: 6Gi}
  nodeSelector: {}
  tolerations: []
  runtimeClassName: ""
