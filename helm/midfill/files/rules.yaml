# Prometheus rules, for the chart and for docker-compose.yml. docs/operations.md says what to do about each alert.
# Outside Kubernetes there is no `namespace` label, and grouping by it does no harm.
groups:
  - name: midfill.records
    rules:
      # Each gateway reports the whole fleet in midfill_pool_*, so these take the max.
      - record: pool:midfill_pool_demand:max
        expr: max by (namespace, pool) (midfill_pool_demand)
      - record: pool:midfill_pool_workers:max
        expr: max by (namespace, pool) (midfill_pool_workers)
      - record: pool:midfill_pool_unserved_demand:max
        expr: pool:midfill_pool_demand:max * (pool:midfill_pool_workers:max == bool 0)
      - record: pool_outcome:midfill_requests:rate5m
        expr: sum by (namespace, pool, outcome) (rate(midfill_requests_total{pool!=""}[5m]))
      # Refused requests are left out, so that one broken client cannot hide an overload.
      - record: pool_outcome:midfill_requests:ratio_rate5m
        expr: |
          pool_outcome:midfill_requests:rate5m{outcome!="refused"}
          / ignoring (outcome) group_left ()
          (sum without (outcome) (pool_outcome:midfill_requests:rate5m{outcome!="refused"}) > 0)
      - record: pool:midfill_keystroke_duration_seconds:p90_5m
        expr: |
          histogram_quantile(0.9,
            sum by (namespace, pool, le) (rate(midfill_request_duration_seconds_bucket{kind="keystroke"}[5m])))

  - name: midfill.alerts
    rules:
      - alert: MidfillGatewayAbsent
        expr: absent(midfill_gateway_connected)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No Midfill gateway is reporting metrics.
          description: Either every gateway is down, or Prometheus cannot reach their metrics port.

      - alert: MidfillRedisUnreachable
        expr: midfill_gateway_connected == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: The gateway {{ $labels.instance }} cannot reach Redis.
          description: It answers every completion with 503, and reports no demand to scale on.

      # A pool at zero that nobody asks is asleep. One request must start a worker, which takes some minutes.
      - alert: MidfillPoolHasNoWorker
        expr: pool:midfill_pool_workers:max == 0 and max_over_time(pool:midfill_pool_unserved_demand:max[20m]) > 0
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: The pool {{ $labels.pool }} has had requests and no worker for 15 minutes.
          description: Look for Pods that wait for a GPU, a download that fails, or a scaler that has stopped.

      - alert: MidfillShedding
        expr: |
          pool_outcome:midfill_requests:ratio_rate5m{outcome="shed"} > 0.05
          and on (namespace, pool) pool:midfill_pool_workers:max > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The pool {{ $labels.pool }} turns away {{ $value | humanizePercentage }} of its requests.
          description: It needs more workers, or one key is flooding it.

      - alert: MidfillFailing
        expr: pool_outcome:midfill_requests:ratio_rate5m{outcome="failed"} > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The pool {{ $labels.pool }} fails {{ $value | humanizePercentage }} of its requests.
          description: The gateways log each failure with a request id, which the worker's log has too.

      - alert: MidfillSlowKeystrokes
        expr: pool:midfill_keystroke_duration_seconds:p90_5m > 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: One keystroke in ten takes over {{ $value | humanizeDuration }} in the pool {{ $labels.pool }}.
          description: If the queue wait is long, add workers. If not, the caches are cold or the model is too large.

      - alert: MidfillPoolSaturated
        expr: avg_over_time(pool:midfill_pool_demand:max[10m]) / (pool:midfill_pool_workers:max > 0) > 0.9
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The pool {{ $labels.pool }} has demand for {{ $value | humanizePercentage }} of its workers.
          description: It has not grown to match. Raise its maximum, or see why new workers do not start.

      - alert: MidfillWorkerRestarting
        expr: |
          changes(process_start_time_seconds[30m]) > 2
          and on (job, instance) last_over_time(midfill_worker_info[30m])
        labels:
          severity: warning
        annotations:
          summary: The worker {{ $labels.instance }} has restarted {{ $value }} times in 30 minutes.
          description: A worker ends itself when its device hangs or fails. Its last log line says why.
