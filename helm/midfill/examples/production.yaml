# A team's install. It renders the same every time, as Argo CD needs, because you make the three Secrets.
keys:
  existingSecret: team-keys
  testSecret: team-test-key
redis:
  existingSecret: team-redis

gateway:
  replicas: 3

ingress:
  host: midfill.example.com
  className: nginx
  tlsSecret: midfill-tls

pools:
  default:
    model: hf:ggml-org/Qwen2.5-Coder-7B-Q8_0-GGUF/qwen2.5-coder-7b-q8_0.gguf
    max: 8
    workingHoursMin: 3
  chat:
    model: hf:Qwen/Qwen2.5-Coder-7B-Instruct-GGUF:Q4_K_M
    min: 0
    max: 2
    workingHoursMin: 1

workers:
  runtimeClassName: nvidia
  resources: { requests: { cpu: 4, memory: 12Gi }, limits: { memory: 16Gi } }

modelCache:
  storageClass: nfs
  size: 50Gi

scaling:
  prometheusUrl: http://prometheus-operated.monitoring:9090
  workingHours: { timeZone: Europe/Berlin }

monitoring:
  podMonitor: true
  prometheusRule: true
  dashboard: true
  labels: { release: kube-prometheus-stack }

networkPolicy:
  clients:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: ingress-nginx } }
