{{- if not (or .Values.redis.url .Values.redis.existingSecret) }}
{{- $existing := lookup "v1" "Secret" .Release.Namespace (include "midfill.redisSecret" .) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "midfill.metadata" (list . "redis") | nindent 2 }}
data:
  {{ quote .Values.redis.passwordKey }}: {{ dig "data" .Values.redis.passwordKey (randAlphaNum 32 | b64enc) $existing }}
{{- end }}
