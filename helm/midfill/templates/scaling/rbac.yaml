{{- if eq .Values.scaling.mode "scaler" }}
{{- $id := list . "scaler" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "midfill.metadata" $id | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "midfill.metadata" $id | nindent 2 }}
rules:
  {{- /* A rule for each pool, since one with no names would cover every Deployment. */}}
  {{- range $name, $_ := include "midfill.pools" . | fromYaml }}
  - apiGroups: [apps]
    resources: [deployments/scale]
    resourceNames: [{{ include "midfill.nameOf" (list $ "worker" $name) }}]
    verbs: [get, patch]
  {{- end }}
  {{- if eq .Values.scaler.remove "coldest" }}
  # To mark the coldest worker. Pods' names are not known ahead.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "midfill.metadata" $id | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "midfill.nameOf" $id }} }
subjects:
  - { kind: ServiceAccount, name: {{ include "midfill.nameOf" $id }}, namespace: {{ quote .Release.Namespace }} }
{{- end }}
