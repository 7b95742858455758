{{- if .Values.networkPolicy.enabled }}
# Nothing reaches any of the release's Pods but their metrics' readers, and what the policies below add.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "midfill.metadata" (list . "metrics") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "midfill.selector" (list .) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 9464 }]
      from:
        - podSelector:
            matchLabels:
              {{- include "midfill.selector" (list . "scaler") | nindent 14 }}
        {{- range .Values.networkPolicy.scrapers }}
        - {{ toJson . }}
        {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "midfill.metadata" (list . "gateway") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "midfill.selector" (list . "gateway") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 8012 }]
      {{- with .Values.networkPolicy.clients }}
      from:
        - podSelector:
            matchLabels:
              {{- include "midfill.selector" (list $ "test") | nindent 14 }}
        {{- range . }}
        - {{ toJson . }}
        {{- end }}
      {{- end }}
{{- if not .Values.redis.url }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "midfill.metadata" (list . "redis") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "midfill.selector" (list . "redis") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: 6379 }]
      from:
        {{- range list "gateway" "worker" }}
        - podSelector:
            matchLabels:
              {{- include "midfill.selector" (list $ .) | nindent 14 }}
        {{- end }}
{{- end }}
{{- end }}
