{{- /*
A hook, made only where it is missing. So it is no part of the release, and no upgrade, rollback or uninstall touches it.
Argo CD and `helm template` cannot see the cluster, and would replace every key each time, so they never get it.
*/}}
{{- if not (or .Values.keys.existingSecret (lookup "v1" "Secret" .Release.Namespace (include "midfill.keysSecret" .))) }}
{{- $seesCluster := lookup "v1" "Secret" .Release.Namespace "" }}
{{- if $seesCluster }}
{{- $key := print "mf_" (randAlphaNum 32) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "midfill.metadata" (list . "keys") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
data:
  key: {{ b64enc $key }}
  keys.json: {{ dict "version" 1 "keys" (list (dict "name" "first" "sha256" (sha256sum $key))) | toJson | b64enc }}
{{- end }}
{{- end }}
