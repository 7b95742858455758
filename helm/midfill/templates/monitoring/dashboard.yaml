{{- if .Values.monitoring.dashboard }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "midfill.metadata" (list . "dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  midfill.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
