# A gateway, a worker and Redis on one machine. docs/docker.md has the options.
#   echo "REDIS_PASSWORD=$(openssl rand -hex 16)" >> .env
#   docker compose run --rm keys add ada
#   docker compose up --wait
name: midfill

x-locked-down: &locked-down
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: unless-stopped

x-midfill: &midfill
  <<: *locked-down
  pull_policy: build
  # Any MIDFILL_* setting, and HF_TOKEN, can go in there.
  env_file: [{ path: .env, required: false }]
  environment:
    MIDFILL_REDIS_URL: redis://:${REDIS_PASSWORD:?put one of letters and digits in .env}@redis:6379
    MIDFILL_METRICS_PORT: "9464"
  networks: [default, queue]
  depends_on:
    redis: { condition: service_healthy }
  # A process takes up to 25 s to finish its requests.
  stop_grace_period: 30s

x-ready: &ready
  test: [CMD, node, -e, "fetch('http://127.0.0.1:9464/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
  interval: 10s

services:
  gateway:
    <<: *midfill
    build: { context: ., dockerfile: deploy/Dockerfile, target: gateway }
    command: [gateway, --port, "8012", --keys-file, /keys/keys.json]
    ports: ["${PUBLISH:-127.0.0.1:8012}:8012"]
    volumes: [keys:/keys:ro]
    healthcheck: *ready

  worker:
    <<: *midfill
    build: { context: ., dockerfile: deploy/Dockerfile, target: worker-cpu }
    volumes: ["${MODELS:-models}:/models"]
    # Idle editors' caches are parked in /dev/shm, in up to half of it.
    shm_size: 2gb
    healthcheck:
      <<: *ready
      # The first start downloads the model.
      start_period: 30m

  redis:
    <<: *locked-down
    image: redis:8.2-alpine
    user: redis
    command: [redis-server, --port, "6379", --save, "", --appendonly, "no", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    networks: [queue]
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 2s

  # docker compose run --rm keys add|list|revoke
  keys:
    <<: *locked-down
    profiles: [tools]
    restart: "no"
    pull_policy: build
    build: { context: ., dockerfile: deploy/Dockerfile, target: gateway }
    entrypoint: [/app/dist/cli/midfill.cjs, keys, --keys-file, /keys/keys.json]
    command: [list]
    volumes: [keys:/keys]
    network_mode: none

  prometheus:
    <<: *locked-down
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=0.0.0.0:9090
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./helm/midfill/files/rules.yaml:/etc/prometheus/rules.yaml:ro
      - prometheus:/prometheus

  grafana:
    <<: *locked-down
    profiles: [monitoring]
    image: grafana/grafana:12.3.1
    # Anyone on this machine may look, and nobody can log in.
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/midfill.json
    ports: ["127.0.0.1:3000:3000"]
    tmpfs: [/tmp]
    volumes:
      - ./deploy/monitoring/grafana-datasource.yml:/etc/grafana/provisioning/datasources/midfill.yml:ro
      - ./helm/midfill/files/dashboard.json:/etc/grafana/dashboards/midfill.json:ro
      - grafana:/var/lib/grafana

networks:
  queue:
    internal: true

volumes:
  keys:
  models:
  prometheus:
  grafana:
