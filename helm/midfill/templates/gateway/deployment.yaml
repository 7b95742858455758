{{- $id := list . "gateway" }}
{{- $gateway := .Values.gateway }}
{{- $pools := include "midfill.pools" . | fromYaml }}
{{- if not (or (hasKey $pools $gateway.defaultPool) (hasKey $gateway.aliases $gateway.defaultPool)) }}
{{- fail (printf "gateway.defaultPool is %s, which is neither a pool nor an alias." $gateway.defaultPool) }}
{{- end }}
{{- /* Each pool is its own alias, so that a gateway can wake one whose workers it has never seen. */}}
{{- $aliases := list }}
{{- range $name, $_ := $pools }}
{{- if not (hasKey $gateway.aliases $name) }}
{{- $aliases = append $aliases (print $name "=" $name) }}
{{- end }}
{{- end }}
{{- range $name, $split := $gateway.aliases }}
{{- $aliases = append $aliases (print $name "=" $split) }}
{{- end }}
{{- $flags := include "midfill.redisFlags" . | fromYaml | merge (dict
  "keys-file" "/etc/midfill/keys/keys.json"
  "pool" $gateway.defaultPool
  "chat-pool" $gateway.chatPool
  "aliases" (join "; " $aliases)
) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "midfill.metadata" $id | nindent 2 }}
spec:
  replicas: {{ $gateway.replicas }}
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels:
      {{- include "midfill.selector" $id | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "midfill.selector" $id | nindent 8 }}
      annotations: {{ toJson $gateway.podAnnotations }}
    spec:
      {{- include "midfill.pod" (list . $gateway) | nindent 6 }}
      automountServiceAccountToken: false
      # It waits 5 s, then drains for up to 25 s.
      terminationGracePeriodSeconds: 35
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "midfill.selector" $id | nindent 14 }}
      containers:
        - name: gateway
          {{- include "midfill.image" $id | nindent 10 }}
          args: [gateway]
          {{- include "midfill.env" (list . $gateway $flags dict) | nindent 10 }}
          ports:
            - { name: http, containerPort: 8012 }
            - { name: metrics, containerPort: 9464 }
          {{- include "midfill.probes" 120 | nindent 10 }}
          # Proxies hear a moment late that a Pod is going, and a quiet gateway would have closed its port by then.
          lifecycle: { preStop: { exec: { command: [sleep, "5"] } } }
          resources: {{ toJson $gateway.resources }}
          volumeMounts:
            - { name: keys, mountPath: /etc/midfill/keys, readOnly: true }
            {{- include "midfill.caMount" . | nindent 12 }}
      volumes:
        - name: keys
          secret:
            secretName: {{ include "midfill.keysSecret" . | quote }}
            items: [{ key: keys.json, path: keys.json }]
        {{- include "midfill.caVolume" . | nindent 8 }}
