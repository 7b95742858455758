{{- if eq .Values.scaling.mode "scaler" }}
{{- $id := list . "scaler" }}
{{- $scaling := .Values.scaling }}
{{- $pools := dict }}
{{- range $name, $pool := include "midfill.pools" . | fromYaml }}
{{- $_ := set (pick $pool "min" "max" "workingHoursMin") "deployment" (include "midfill.nameOf" (list $ "worker" $name)) | set $pools $name }}
{{- end }}
{{- $hours := $scaling.workingHours }}
{{- $flags := dict
  "pools" (toJson $pools)
  "utilization" $scaling.utilization
  "hold-seconds" $scaling.holdSeconds
  "step-seconds" $scaling.stepSeconds
  "idle-seconds" $scaling.idleSeconds
  "working-hours" (printf "%s %s-%s %s" (join "," $hours.days) $hours.start $hours.end $hours.timeZone)
  "remove" .Values.scaler.remove
}}
{{- if $scaling.prometheusUrl }}
{{- $flags = merge $flags (dict "prometheus-url" $scaling.prometheusUrl "prometheus-selector" (include "midfill.prometheusSelector" .)) }}
{{- else }}
{{- $_ := set $flags "gateway-metrics-url" (printf "http://%s:9464/metrics" (include "midfill.nameOf" (list . "metrics"))) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "midfill.metadata" $id | nindent 2 }}
spec:
  replicas: 1
  # Two with different settings would undo each other's work.
  strategy: { type: Recreate }
  selector:
    matchLabels:
      {{- include "midfill.selector" $id | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "midfill.selector" $id | nindent 8 }}
      annotations: {{ toJson .Values.scaler.podAnnotations }}
    spec:
      {{- include "midfill.pod" (list . .Values.scaler) | nindent 6 }}
      serviceAccountName: {{ include "midfill.nameOf" $id }}
      containers:
        - name: scaler
          {{- include "midfill.image" (list . "gateway") | nindent 10 }}
          args: [scaler]
          {{- include "midfill.env" (list . .Values.scaler $flags dict) | nindent 10 }}
          ports:
            - { name: metrics, containerPort: 9464 }
          {{- include "midfill.probes" 120 | nindent 10 }}
          resources: {{ toJson .Values.scaler.resources }}
          volumeMounts:
            {{- include "midfill.caMount" . | nindent 12 }}
      volumes:
        {{- include "midfill.caVolume" . | nindent 8 }}
{{- end }}
