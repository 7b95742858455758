name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        node: ["20.19", "24"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # The tests fetch Redis, Valkey and nginx with it.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
          init-shell: none
      - run: echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - run: npm ci
      - run: npm run lint
      - run: npm run typecheck
      - run: npm test
      - if: matrix.node == '24'
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends prometheus tini
          npm run test:deploy -- test/deploy/monitoring test/deploy/images test/deploy/cluster/values

  # The quick start of docs/docker.md, with a real engine and the default model.
  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: |
          echo "REDIS_PASSWORD=$(openssl rand -hex 16)" >> .env
          key=$(docker compose run --rm -T keys add ci | grep '^mf_')
          docker compose --profile monitoring up --wait
          docker compose exec -T gateway midfill check --url http://127.0.0.1:8012 --key "$key"
          curl --fail --retry 20 --retry-all-errors --retry-delay 2 http://127.0.0.1:3000/api/health
      - if: failure()
        run: docker compose --profile monitoring logs
