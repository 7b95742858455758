# A trial on a cluster without GPUs. Reach it with `kubectl port-forward`.
gateway:
  replicas: 1

workers:
  gpus: 0
  max: 2
  cacheMb: 256
  resources: { requests: { cpu: 4, memory: 3Gi } }
