image:
  # Required. Where you pushed midfill-gateway, midfill-worker-cpu and midfill-worker-cuda.
  registry: ""
  tag: "" # The chart's appVersion, if empty.
  pullPolicy: IfNotPresent
  pullSecrets: []

keys:
  # A Secret with the entry keys.json. Without one, the chart makes a Secret with a first key.
  existingSecret: ""
  # For `helm test` with an existingSecret: a Secret whose entry `key` is one of those keys.
  testSecret: ""

gateway:
  replicas: 2
  defaultPool: default
  chatPool: chat
  aliases: {} # {fast: small, default: "main:90,trial:10"}
  service: { type: ClusterIP, port: 8012, annotations: {} }
  resources: { requests: { cpu: 250m, memory: 256Mi }, limits: { memory: 1Gi } }
  settings: {} # Any other flag: {max-wait-ms: 3000}
  env: {} # NAME: text, or NAME: {secretKeyRef: ...}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podAnnotations: {}
  priorityClassName: ""

ingress:
  host: "" # There is no Ingress without one.
  className: ""
  tlsSecret: ""
  annotations: {}

# One Deployment each. A pool takes any of the values under `workers`. Remove this one with `default: null`.
pools:
  default: {}

workers:
  model: "" # hf:USER/REPO/FILE.gguf, a URL, or a path in modelVolume. Qwen2.5-Coder, if empty.
  modelSha256: ""
  modelVolume: {} # Any volume source, mounted read-only: {persistentVolumeClaim: {claimName: models}}
  min: 1 # 0 lets the pool sleep.
  max: 4
  workingHoursMin: 0
  gpus: 1 # 0 runs on the CPU, with a thread for each core requested.
  gpuResource: nvidia.com/gpu
  runtimeClassName: ""
  cacheMb: 1024 # Up to twice this counts against the Pod's memory.
  resources: { requests: { cpu: 2, memory: 6Gi } }
  startUpSeconds: 1800 # For the download and the load.
  settings: {} # Any other flag: {slots: 16}
  env: {}
  nodeSelector: {}
  tolerations: [] # A GPU pool also tolerates the taint named after gpuResource.
  affinity: {}
  podAnnotations: {}
  priorityClassName: ""

# Where downloads go. With neither a claim nor a class, each Pod downloads for itself.
modelCache:
  existingClaim: ""
  storageClass: "" # One that offers ReadWriteMany.
  size: 20Gi # Without a claim, a Pod that downloads more is evicted.

hub:
  endpoint: "" # A mirror of Hugging Face.
  existingSecret: "" # Its entry `token` opens gated models.
  proxy: ""
  noProxy: ""

# A ConfigMap whose entry ca.crt holds authorities to trust: a proxy's, a mirror's, Redis's or Prometheus's.
caConfigMap: ""

redis:
  url: "" # Your own Redis, without its password. The chart runs one, if empty.
  existingSecret: "" # The password, for either. The chart makes one for its own Redis, if empty.
  passwordKey: password
  image: docker.io/library/redis:8.2-alpine
  resources: { requests: { cpu: 100m, memory: 64Mi }, limits: { memory: 512Mi } }
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podAnnotations: {}
  priorityClassName: ""

scaling:
  mode: scaler # Or keda. With none, each pool has its min.
  prometheusUrl: "" # KEDA needs it. The scaler asks the gateways, if empty.
  prometheusSelector: "" # The labels of this release's series. Those that the PodMonitor gives, if empty.
  utilization: 0.3
  holdSeconds: 900 # A worker stays this long after it was last needed,
  stepSeconds: 60 # then they go one at a time,
  idleSeconds: 1800 # and the last one this long after the last request.
  workingHours: { days: [Mon, Tue, Wed, Thu, Fri], start: "08:00", end: "19:00", timeZone: Etc/UTC }

scaler:
  remove: coldest # With any, Kubernetes chooses, and the Role has no right to Pods.
  resources: { requests: { cpu: 20m, memory: 192Mi }, limits: { memory: 512Mi } }
  settings: {}
  env: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podAnnotations: {}
  priorityClassName: ""

monitoring:
  podMonitor: false
  prometheusRule: false
  dashboard: false # A ConfigMap for Grafana's sidecar.
  labels: {} # For your Prometheus to select by: {release: kube-prometheus-stack}

networkPolicy:
  enabled: true
  clients: [] # Peers that may call the gateways. Anyone, if empty.
  scrapers: # Peers that may read the metrics.
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
