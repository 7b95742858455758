{{- range $name, $pool := include "midfill.pools" . | fromYaml }}
{{- $id := list $ "worker" $name }}
{{- $hub := $.Values.hub }}
{{- $model := $pool.model }}
{{- if $pool.modelVolume }}
{{- if regexMatch "^(hf:|https?://|$)" $model }}
{{- fail (printf "The pool %s has a modelVolume. Set its model to a file in it, or its modelVolume to {}." $name) }}
{{- end }}
{{- $model = print "/models/" $model | clean }}
{{- end }}
{{- /* The API server fills in a divisor that is left out, and Argo CD takes that for drift. */}}
{{- $flags := include "midfill.redisFlags" $ | fromYaml | merge (dict
  "pool" $name
  "model" $model
  "model-sha256" $pool.modelSha256
  "models-dir" "/var/cache/midfill"
  "gpu" (empty $pool.gpus | ternary "off" "require")
  "threads" (dict "resourceFieldRef" (dict "resource" "requests.cpu" "divisor" "1"))
  "cache-mb" $pool.cacheMb
) }}
{{- $env := dict "HOME" "/tmp" "HF_ENDPOINT" $hub.endpoint }}
{{- with $hub.existingSecret }}
{{- $_ := set $env "HF_TOKEN" (dict "secretKeyRef" (dict "name" . "key" "token")) }}
{{- end }}
{{- with $hub.proxy }}
{{- $env = merge $env (dict "NODE_USE_ENV_PROXY" "1" "HTTP_PROXY" . "HTTPS_PROXY" . "NO_PROXY" $hub.noProxy) }}
{{- end }}
{{- if $pool.gpus }}
{{- $_ := mergeOverwrite $pool.resources (dict "limits" (dict $pool.gpuResource $pool.gpus)) }}
{{- $_ := set $pool "tolerations" (append $pool.tolerations (dict "key" $pool.gpuResource "operator" "Exists" "effect" "NoSchedule")) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "midfill.metadata" $id | nindent 2 }}
spec:
  {{- /* Otherwise an upgrade would undo what the scaler did, or fail on it. */}}
  {{- if eq $.Values.scaling.mode "none" }}
  replicas: {{ $pool.min }}
  {{- end }}
  progressDeadlineSeconds: {{ add $pool.startUpSeconds 600 }}
  strategy:
    {{- if $pool.gpus }}
    # An old worker may go before the new one is up, so that a rollout needs no spare GPU.
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
    {{- else }}
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
    {{- end }}
  selector:
    matchLabels:
      {{- include "midfill.selector" $id | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "midfill.selector" $id | nindent 8 }}
      annotations: {{ toJson $pool.podAnnotations }}
    spec:
      {{- include "midfill.pod" (list $ $pool) | nindent 6 }}
      automountServiceAccountToken: false
      # It drains for up to 25 s.
      terminationGracePeriodSeconds: 30
      containers:
        - name: worker
          {{- include "midfill.image" (list $ (empty $pool.gpus | ternary "worker-cpu" "worker-cuda")) | nindent 10 }}
          args: [worker]
          {{- include "midfill.env" (list $ $pool $flags $env) | nindent 10 }}
          ports:
            - { name: metrics, containerPort: 9464 }
          {{- include "midfill.probes" $pool.startUpSeconds | nindent 10 }}
          resources: {{ toJson $pool.resources }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: shm, mountPath: /dev/shm }
            {{- if $pool.modelVolume }}
            - { name: models, mountPath: /models, readOnly: true }
            {{- else }}
            - { name: models, mountPath: /var/cache/midfill }
            {{- end }}
            {{- include "midfill.caMount" $ | nindent 12 }}
      volumes:
        - { name: tmp, emptyDir: {} }
        - { name: shm, emptyDir: { medium: Memory, sizeLimit: {{ mul $pool.cacheMb 2 | max 64 }}Mi } }
        - name: models
          {{- with $.Values.modelCache }}
          {{- if $pool.modelVolume }}
          {{- toYaml $pool.modelVolume | nindent 10 }}
          {{- else if or .existingClaim .storageClass }}
          persistentVolumeClaim: { claimName: {{ .existingClaim | default (include "midfill.nameOf" (list $ "models")) | quote }} }
          {{- else }}
          emptyDir: { sizeLimit: {{ .size }} }
          {{- end }}
          {{- end }}
        {{- include "midfill.caVolume" $ | nindent 8 }}
{{- end }}
