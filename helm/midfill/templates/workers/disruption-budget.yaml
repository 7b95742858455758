{{- range $name, $_ := include "midfill.pools" . | fromYaml }}
---
{{ include "midfill.disruptionBudget" (list $ "worker" $name) }}
{{- end }}
