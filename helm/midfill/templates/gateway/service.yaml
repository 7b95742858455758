apiVersion: v1
kind: Service
metadata:
  {{- include "midfill.metadata" (list . "gateway") | nindent 2 }}
  annotations: {{ toJson .Values.gateway.service.annotations }}
spec:
  type: {{ .Values.gateway.service.type }}
  ports:
    - { name: http, port: {{ .Values.gateway.service.port }}, targetPort: http }
  selector:
    {{- include "midfill.selector" (list . "gateway") | nindent 4 }}
