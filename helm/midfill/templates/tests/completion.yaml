{{- with .Values.keys.testSecret | default (empty .Values.keys.existingSecret | ternary (include "midfill.keysSecret" .) "") }}
apiVersion: v1
kind: Pod
metadata:
  {{- include "midfill.metadata" (list $ "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "midfill.pod" (list $ (omit $.Values.gateway "affinity")) | nindent 2 }}
  automountServiceAccountToken: false
  restartPolicy: Never
  containers:
    - name: check
      {{- include "midfill.image" (list $ "gateway") | nindent 6 }}
      args: [check, --url, {{ include "midfill.gatewayUrl" $ | quote }}]
      env:
        - { name: MIDFILL_KEY, valueFrom: { secretKeyRef: { name: {{ quote . }}, key: key } } }
      resources: {{ toJson $.Values.gateway.resources }}
{{- end }}
