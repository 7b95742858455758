{{- $scaling := .Values.scaling }}
{{- $hours := $scaling.workingHours }}
{{- if ge $hours.start $hours.end }}
{{- fail "scaling.workingHours must end after they start, on the same day." }}
{{- end }}
{{- if eq $scaling.mode "keda" }}
{{- range $name, $pool := include "midfill.pools" . | fromYaml }}
{{- $id := list $ "worker" $name }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "midfill.metadata" $id | nindent 2 }}
spec:
  scaleTargetRef: { name: {{ include "midfill.nameOf" $id }} }
  minReplicaCount: {{ $pool.min }}
  maxReplicaCount: {{ $pool.max }}
  pollingInterval: 5
  cooldownPeriod: {{ $scaling.idleSeconds }}
  initialCooldownPeriod: {{ $scaling.idleSeconds }}
  advanced:
    horizontalPodAutoscalerConfig:
      name: {{ include "midfill.nameOf" $id }}
      behavior:
        scaleUp:
          stabilizationWindowSeconds: 0
          policies: [{ type: Pods, value: {{ $pool.max }}, periodSeconds: 15 }]
        scaleDown:
          stabilizationWindowSeconds: {{ $scaling.holdSeconds }}
          policies: [{ type: Pods, value: 1, periodSeconds: {{ $scaling.stepSeconds }} }]
  triggers:
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: {{ required "KEDA needs scaling.prometheusUrl." $scaling.prometheusUrl | quote }}
        query: {{ printf "max(midfill_pool_demand{pool=%q,%s})" $name (include "midfill.prometheusSelector" $) | quote }}
        threshold: {{ quote $scaling.utilization }}
        activationThreshold: "0"
        # A missing figure is an error, and not an idle pool.
        ignoreNullValues: "false"
    {{- if $pool.workingHoursMin }}
    - type: cron
      metadata:
        timezone: {{ quote $hours.timeZone }}
        {{- range $edge, $time := pick $hours "start" "end" }}
        {{ $edge }}: "{{ substr 3 5 $time | atoi }} {{ substr 0 2 $time | atoi }} * * {{ join "," $hours.days }}"
        {{- end }}
        desiredReplicas: {{ quote $pool.workingHoursMin }}
    {{- end }}
{{- end }}
{{- end }}
