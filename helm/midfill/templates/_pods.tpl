{{/* What every Pod's spec starts with. Takes (list $ VALUES_OF_THE_COMPONENT). */}}
{{- define "midfill.pod" -}}
{{- $root := first . -}}
# A Service named midfill would set MIDFILL_PORT.
enableServiceLinks: false
securityContext: {{ toJson $root.Values.podSecurityContext }}
{{- with $root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $field, $value := pick (last .) "nodeSelector" "tolerations" "affinity" "priorityClassName" "runtimeClassName" }}
{{- if $value }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{- define "midfill.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/* Takes (list $ "gateway"), "worker-cpu" or "worker-cuda". */}}
{{- define "midfill.image" -}}
{{- $image := (first .).Values.image }}
{{- $registry := required "Set image.registry to where you pushed Midfill's images. See docs/kubernetes.md." $image.registry -}}
image: "{{ $registry | default "" | trimSuffix "/" }}/midfill-{{ last . }}:{{ $image.tag | default (first .).Chart.AppVersion }}"
imagePullPolicy: {{ $image.pullPolicy }}
{{ include "midfill.containerSecurity" . }}
{{- end }}

{{/*
A container's variables. Takes (list $ VALUES_OF_THE_COMPONENT FLAGS VARIABLES), and the component's `settings` and `env`
win over the last two. A map is a valueFrom, and what is empty is left out.
*/}}
{{- define "midfill.env" -}}
{{- $values := index . 1 }}
{{- $env := index . 3 }}
{{- range $flags := list (dict "host" "0.0.0.0" "metrics-port" 9464) (index . 2) $values.settings }}
{{- range $flag, $value := $flags }}
{{- $_ := set $env (print "MIDFILL_" (upper $flag | replace "-" "_")) $value }}
{{- end }}
{{- end }}
{{- if (first .).Values.caConfigMap }}
{{- $_ := set $env "NODE_EXTRA_CA_CERTS" "/etc/midfill/ca/ca.crt" }}
{{- end }}
{{- range $name, $value := $values.env }}
{{- $_ := set $env $name $value }}
{{- end -}}
env:
  {{- range $name, $value := $env }}
  {{- if kindIs "map" $value }}
  - { name: {{ quote $name }}, valueFrom: {{ toJson $value }} }
  {{- else if not (kindIs "string" $value) }}
  - { name: {{ quote $name }}, value: {{ toJson $value | quote }} }
  {{- else if $value }}
  - { name: {{ quote $name }}, value: {{ quote $value }} }
  {{- end }}
  {{- end }}
{{- end }}

{{/* The flags that lead to Redis, as YAML. */}}
{{- define "midfill.redisFlags" -}}
redis-url: {{ .Values.redis.url | default (printf "redis://%s:6379" (include "midfill.nameOf" (list . "redis"))) | quote }}
{{- with include "midfill.redisSecret" . }}
redis-password: { secretKeyRef: { name: {{ quote . }}, key: {{ quote $.Values.redis.passwordKey }} } }
{{- end }}
{{- end }}

{{/* Takes the seconds that a start may take. */}}
{{- define "midfill.probes" -}}
startupProbe:
  httpGet: { path: /livez, port: metrics }
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: {{ div (add1 .) 2 }}
livenessProbe:
  httpGet: { path: /livez, port: metrics }
  timeoutSeconds: 5
readinessProbe:
  httpGet: { path: /readyz, port: metrics }
  periodSeconds: 2
  timeoutSeconds: 2
{{- end }}

{{- define "midfill.caMount" -}}
{{- if .Values.caConfigMap -}}
- { name: ca, mountPath: /etc/midfill/ca, readOnly: true }
{{- end }}
{{- end }}

{{- define "midfill.caVolume" -}}
{{- with .Values.caConfigMap -}}
- { name: ca, configMap: { name: {{ quote . }} } }
{{- end }}
{{- end }}

{{/* One Pod at a time may always go, so a node can drain however small the Deployment is. Takes what nameOf does. */}}
{{- define "midfill.disruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "midfill.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "midfill.selector" . | nindent 6 }}
{{- end }}
