{{- if .Values.monitoring.podMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "midfill.metadata" (list . "metrics") | nindent 2 }}
    {{- range $name, $value := .Values.monitoring.labels }}
    {{ $name }}: {{ quote $value }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "midfill.selector" (list .) | nindent 6 }}
  podMetricsEndpoints:
    # Demand remembers a request for 30 s, so a slower scrape could miss the one that should wake a pool.
    - { port: metrics, interval: 15s }
{{- end }}
