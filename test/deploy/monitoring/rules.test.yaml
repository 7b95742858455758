# For `promtool test rules`. Each case has one pool or process that must alert, beside those that must not.
rule_files: [../../../helm/midfill/files/rules.yaml]
evaluation_interval: 1m

tests:
  - name: gateways that report one fleet are not added up, and namespaces stay apart
    interval: 1m
    input_series:
      - { series: 'midfill_pool_demand{namespace="a", pool="p", instance="1"}', values: 1.5x1 }
      - { series: 'midfill_pool_demand{namespace="a", pool="p", instance="2"}', values: 1.25x1 }
      - { series: 'midfill_pool_demand{namespace="b", pool="p", instance="3"}', values: 4x1 }
    promql_expr_test:
      - expr: pool:midfill_pool_demand:max + 0
        eval_time: 1m
        exp_samples:
          - { labels: '{namespace="a", pool="p"}', value: 1.5 }
          - { labels: '{namespace="b", pool="p"}', value: 4 }

  - name: a gateway loses Redis, and later stops reporting
    interval: 1m
    input_series:
      - { series: 'midfill_gateway_connected{instance="g"}', values: 1 0 1 1 0 0 0 0 stale }
    alert_rule_test:
      - { alertname: MidfillRedisUnreachable, eval_time: 1m }
      - alertname: MidfillRedisUnreachable
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: critical, instance: g }
            exp_annotations:
              summary: The gateway g cannot reach Redis.
              description: It answers every completion with 503, and reports no demand to scale on.
      - { alertname: MidfillGatewayAbsent, eval_time: 12m }
      - alertname: MidfillGatewayAbsent
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No Midfill gateway is reporting metrics.
              description: Either every gateway is down, or Prometheus cannot reach their metrics port.

  - name: one request to a pool that does not wake alerts, and a pool that sleeps or wakes does not
    interval: 1m
    input_series:
      - { series: 'midfill_pool_workers{pool="stuck"}', values: 0x30 }
      - { series: 'midfill_pool_demand{pool="stuck"}', values: 0 0.01 0x28 }
      - { series: 'midfill_pool_workers{pool="asleep"}', values: 0x30 }
      - { series: 'midfill_pool_demand{pool="asleep"}', values: 0x30 }
      - { series: 'midfill_pool_workers{pool="woken"}', values: 0x8 1x21 }
      - { series: 'midfill_pool_demand{pool="woken"}', values: 0.1x30 }
      - { series: 'midfill_pool_workers{pool="just scaled down"}', values: 1 0x29 }
      - { series: 'midfill_pool_demand{pool="just scaled down"}', values: 0.1 0x29 }
    alert_rule_test:
      - { alertname: MidfillPoolHasNoWorker, eval_time: 15m }
      - alertname: MidfillPoolHasNoWorker
        eval_time: 17m
        exp_alerts:
          - exp_labels: { severity: critical, pool: stuck }
            exp_annotations:
              summary: The pool stuck has had requests and no worker for 15 minutes.
              description: Look for Pods that wait for a GPU, a download that fails, or a scaler that has stopped.

  - name: shed and failed requests alert as shares of those that were not refused
    interval: 1m
    input_series:
      - { series: 'midfill_pool_workers{pool="full"}', values: 2x20 }
      - { series: 'midfill_requests_total{pool="full", outcome="answered"}', values: 0+50x20 }
      - { series: 'midfill_requests_total{pool="full", outcome="hung_up"}', values: 0+40x20 }
      - { series: 'midfill_requests_total{pool="full", outcome="shed"}', values: 0+10x20 }
      - { series: 'midfill_requests_total{pool="full", outcome="refused"}', values: 0+9000x20 }
      - { series: 'midfill_pool_workers{pool="faulty"}', values: 2x20 }
      - { series: 'midfill_requests_total{pool="faulty", outcome="answered"}', values: 0+94x20 }
      - { series: 'midfill_requests_total{pool="faulty", outcome="shed"}', values: 0+4x20 }
      - { series: 'midfill_requests_total{pool="faulty", outcome="failed"}', values: 0+2x20 }
      - { series: 'midfill_pool_workers{pool="waking"}', values: 0x20 }
      - { series: 'midfill_requests_total{pool="waking", outcome="shed"}', values: 0+10x20 }
      - { series: 'midfill_pool_workers{pool="idle"}', values: 1x20 }
      - { series: 'midfill_requests_total{pool="idle", outcome="shed"}', values: 0x20 }
    alert_rule_test:
      - { alertname: MidfillShedding, eval_time: 9m }
      - alertname: MidfillShedding
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, pool: full, outcome: shed }
            exp_annotations:
              summary: The pool full turns away 10% of its requests.
              description: It needs more workers, or one key is flooding it.
      - alertname: MidfillFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, pool: faulty, outcome: failed }
            exp_annotations:
              summary: The pool faulty fails 2% of its requests.
              description: The gateways log each failure with a request id, which the worker's log has too.

  - name: slow keystrokes alert, and long generations do not
    interval: 1m
    input_series:
      - { series: 'midfill_request_duration_seconds_bucket{pool="slow", kind="keystroke", le="1"}', values: 0+80x20 }
      - { series: 'midfill_request_duration_seconds_bucket{pool="slow", kind="keystroke", le="2"}', values: 0+100x20 }
      - {
          series: 'midfill_request_duration_seconds_bucket{pool="slow", kind="keystroke", le="+Inf"}',
          values: 0+100x20,
        }
      - { series: 'midfill_request_duration_seconds_bucket{pool="long", kind="generation", le="1"}', values: 0x20 }
      - { series: 'midfill_request_duration_seconds_bucket{pool="long", kind="generation", le="2"}', values: 0+9x20 }
      - { series: 'midfill_request_duration_seconds_bucket{pool="long", kind="generation", le="+Inf"}', values: 0+9x20 }
    alert_rule_test:
      - alertname: MidfillSlowKeystrokes
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, pool: slow }
            exp_annotations:
              summary: One keystroke in ten takes over 1.5s in the pool slow.
              description: If the queue wait is long, add workers. If not, the caches are cold or the model is too large.

  - name: demand alerts only where the workers do not follow it
    interval: 1m
    input_series:
      - { series: 'midfill_pool_demand{pool="capped"}', values: 3x40 }
      - { series: 'midfill_pool_workers{pool="capped"}', values: 2x40 }
      - { series: 'midfill_pool_demand{pool="grown"}', values: 3x40 }
      - { series: 'midfill_pool_workers{pool="grown"}', values: 2x10 5x29 }
      - { series: 'midfill_pool_demand{pool="empty"}', values: 3x40 }
      - { series: 'midfill_pool_workers{pool="empty"}', values: 0x40 }
    alert_rule_test:
      - alertname: MidfillPoolSaturated
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, pool: capped }
            exp_annotations:
              summary: The pool capped has demand for 150% of its workers.
              description: It has not grown to match. Raise its maximum, or see why new workers do not start.

  - name: a worker that keeps restarting alerts, even while it is down, and another program does not
    interval: 1m
    input_series:
      - { series: 'process_start_time_seconds{job="j", instance="w"}', values: 1 2 3 4 stale }
      - { series: 'midfill_worker_info{job="j", instance="w"}', values: 1 1 1 1 stale }
      - { series: 'process_start_time_seconds{job="j", instance="once"}', values: 1 2x9 }
      - { series: 'midfill_worker_info{job="j", instance="once"}', values: 1x10 }
      - { series: 'process_start_time_seconds{job="j", instance="other"}', values: 1+1x10 }
    alert_rule_test:
      - alertname: MidfillWorkerRestarting
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, job: j, instance: w }
            exp_annotations:
              summary: The worker w has restarted 3 times in 30 minutes.
              description: A worker ends itself when its device hangs or fails. Its last log line says why.
