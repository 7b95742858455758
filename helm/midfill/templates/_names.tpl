{{/* Short enough that a worker's name, with its pool's, starts its Pods' names whole. */}}
{{- define "midfill.name" -}}
{{- $name := contains "midfill" .Release.Name | ternary .Release.Name (print .Release.Name "-midfill") }}
{{- if gt (len $name) 28 }}
{{- $name = printf "%s-%s" (trunc 22 $name | trimSuffix "-") (sha256sum $name | trunc 5) }}
{{- end }}
{{- $name }}
{{- end }}

{{/* Takes (list $ COMPONENT) or (list $ "worker" POOL), as do the next two. */}}
{{- define "midfill.nameOf" -}}
{{ include "midfill.name" (first .) }}-{{ rest . | join "-" }}
{{- end }}

{{- define "midfill.selector" -}}
app.kubernetes.io/name: midfill
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- if gt (len .) 1 }}
app.kubernetes.io/component: {{ index . 1 }}
{{- end }}
{{- if gt (len .) 2 }}
midfill/pool: {{ index . 2 | quote }}
{{- end }}
{{- end }}

{{- define "midfill.metadata" -}}
{{- $root := first . -}}
name: {{ include "midfill.nameOf" . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "midfill.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{- define "midfill.keysSecret" -}}
{{ .Values.keys.existingSecret | default (include "midfill.nameOf" (list . "keys")) }}
{{- end }}

{{/* Empty for an outside Redis that has no password. */}}
{{- define "midfill.redisSecret" -}}
{{ .Values.redis.existingSecret | default (empty .Values.redis.url | ternary (include "midfill.nameOf" (list . "redis")) "") }}
{{- end }}

{{- define "midfill.gatewayUrl" -}}
http://{{ include "midfill.nameOf" (list . "gateway") }}:{{ .Values.gateway.service.port }}
{{- end }}

{{- define "midfill.prometheusSelector" -}}
{{- if .Values.scaling.prometheusSelector -}}
{{ .Values.scaling.prometheusSelector }}
{{- else if .Values.monitoring.podMonitor -}}
job="{{ .Release.Namespace }}/{{ include "midfill.nameOf" (list . "metrics") }}"
{{- else -}}
namespace="{{ .Release.Namespace }}"
{{- end }}
{{- end }}

{{/* The pools as YAML, each with the defaults of `workers` filled in. */}}
{{- define "midfill.pools" -}}
{{- $pools := dict }}
{{- range $name, $own := .Values.pools }}
{{- if not (kindIs "invalid" $own) }}
{{- $pool := mergeOverwrite (deepCopy $.Values.workers) (deepCopy $own) }}
{{- /* A volume has one source, so two cannot be merged. */}}
{{- if hasKey $own "modelVolume" }}
{{- $_ := set $pool "modelVolume" $own.modelVolume }}
{{- end }}
{{- if gt (max $pool.min $pool.workingHoursMin) (int $pool.max) }}
{{- fail (printf "The pool %s has a min or a workingHoursMin above its max of %v." $name $pool.max) }}
{{- end }}
{{- $_ := set $pools $name $pool }}
{{- end }}
{{- end }}
{{- toYaml $pools }}
{{- end }}
