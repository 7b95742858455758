{{- if .Values.monitoring.prometheusRule }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "midfill.metadata" (list . "rules") | nindent 2 }}
    {{- range $name, $value := .Values.monitoring.labels }}
    {{ $name }}: {{ quote $value }}
    {{- end }}
spec:
  {{- .Files.Get "files/rules.yaml" | nindent 2 }}
{{- end }}
