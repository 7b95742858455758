{{- with .Values.ingress }}
{{- if .host }}
{{- /* Streams pass as they come, and no prompt is spooled to the proxy's disk. The gateway bounds a body itself. */}}
{{- $nginx := dict
  "nginx.ingress.kubernetes.io/proxy-buffering" "off"
  "nginx.ingress.kubernetes.io/proxy-request-buffering" "off"
  "nginx.ingress.kubernetes.io/proxy-body-size" "0"
  "nginx.ingress.kubernetes.io/proxy-read-timeout" "600"
}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "midfill.metadata" (list $ "gateway") | nindent 2 }}
  annotations:
    {{- mergeOverwrite $nginx .annotations | toYaml | nindent 4 }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - { hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }} }
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "midfill.nameOf" (list $ "gateway") }}, port: { name: http } }
{{- end }}
{{- end }}
