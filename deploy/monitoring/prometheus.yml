global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [/etc/prometheus/rules.yaml]
scrape_configs:
  - job_name: midfill
    static_configs:
      - targets: ["gateway:9464", "worker:9464"]
