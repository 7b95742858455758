{{- with .Values.modelCache }}
{{- if and .storageClass (not .existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "midfill.metadata" (list $ "models") | nindent 2 }}
spec:
  accessModes: [ReadWriteMany]
  storageClassName: {{ quote .storageClass }}
  resources: { requests: { storage: {{ .size }} } }
{{- end }}
{{- end }}
