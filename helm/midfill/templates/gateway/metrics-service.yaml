# Apart from the gateways' Service, which may be a LoadBalancer.
apiVersion: v1
kind: Service
metadata:
  {{- include "midfill.metadata" (list . "metrics") | nindent 2 }}
spec:
  ports:
    - { name: metrics, port: 9464, targetPort: metrics }
  selector:
    {{- include "midfill.selector" (list . "gateway") | nindent 4 }}
