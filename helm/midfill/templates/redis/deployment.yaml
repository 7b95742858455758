{{- if not .Values.redis.url }}
{{- $id := list . "redis" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "midfill.metadata" $id | nindent 2 }}
spec:
  replicas: 1
  # Two behind one Service would split the fleet.
  strategy: { type: Recreate }
  selector:
    matchLabels:
      {{- include "midfill.selector" $id | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "midfill.selector" $id | nindent 8 }}
      annotations: {{ toJson .Values.redis.podAnnotations }}
    spec:
      {{- include "midfill.pod" (list . .Values.redis) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: redis
          image: {{ quote .Values.redis.image }}
          {{- include "midfill.containerSecurity" . | nindent 10 }}
          command: [redis-server]
          args: [--save, "", --appendonly, "no", --requirepass, $(PASSWORD)]
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: { name: {{ include "midfill.redisSecret" . | quote }}, key: {{ quote .Values.redis.passwordKey }} }
          ports:
            - { name: redis, containerPort: 6379 }
          livenessProbe:
            tcpSocket: { port: redis }
          readinessProbe:
            tcpSocket: { port: redis }
            periodSeconds: 2
          resources: {{ toJson .Values.redis.resources }}
{{- end }}
