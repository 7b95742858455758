{{- if not .Values.redis.url }}
apiVersion: v1
kind: Service
metadata:
  {{- include "midfill.metadata" (list . "redis") | nindent 2 }}
spec:
  ports:
    - { name: redis, port: 6379, targetPort: redis }
  selector:
    {{- include "midfill.selector" (list . "redis") | nindent 4 }}
{{- end }}
