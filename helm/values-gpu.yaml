settings:
  device: cuda

# The CUDA libraries are loaded into the host's memory too.
resources:
  requests: {memory: 4Gi}
  limits: {memory: 4Gi, nvidia.com/gpu: 1}

# A surge pod would wait for ever when every GPU is taken, so an old pod leaves first.
rollingUpdate:
  maxSurge: 0
  maxUnavailable: 1

# Set it to "" where the cluster has no such RuntimeClass.
runtimeClassName: &runtime nvidia
tolerations: &tolerations
  - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

training:
  resources:
    requests: {memory: 16Gi}
    limits: {memory: 16Gi, nvidia.com/gpu: 1}
  runtimeClassName: *runtime
  tolerations: *tolerations
