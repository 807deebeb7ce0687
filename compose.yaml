# A gateway and two workers, with Redis, Temporal and Jaeger. See docs/deploying.md.
name: alc

x-alc: &alc
  build: .
  restart: unless-stopped
  # Longer than --grace, so that a side effect in flight can end on record.
  stop_grace_period: 2m
  volumes:
    - ${ALC_AGENTS:-./examples/hello}:/agents:ro
    - workspace:/workspace
  depends_on:
    redis:
      condition: service_healthy
    temporal:
      condition: service_healthy
    jaeger:
      condition: service_started

x-environment: &environment
  ALC_STORE: redis://redis:6379
  TEMPORAL_ADDRESS: temporal:7233
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
  # A name with no value is passed on if it is set.
  ALC_MODEL:
  ANTHROPIC_API_KEY:
  OPENAI_API_KEY:

services:
  gateway:
    <<: *alc
    command: [serve, /agents/agent.al, --runner, temporal, --host, 0.0.0.0]
    environment:
      <<: *environment
      ALC_RUN_TOKEN: ${ALC_RUN_TOKEN:?choose the token that may start runs}
      ALC_APPROVE_TOKEN: ${ALC_APPROVE_TOKEN:?choose the token that may approve}
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8000/health"]
      interval: 5s

  worker:
    <<: *alc
    command: [worker, /agents/agent.al]
    environment: *environment
    deploy:
      replicas: 2

  redis:
    image: redis:7.4
    restart: unless-stopped
    # A side effect runs once Redis has acknowledged its intent, which Redis must never forget.
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 30

  temporal:
    image: temporalio/temporal:1.7.0
    restart: unless-stopped
    command: [server, start-dev, --ip, 0.0.0.0, --db-filename, /home/temporal/temporal.db]
    volumes:
      - temporal:/home/temporal
    ports:
      - 127.0.0.1:8233:8233
    healthcheck:
      test: [CMD, temporal, operator, namespace, describe, --namespace, default]
      interval: 5s
      retries: 30

  jaeger:
    image: jaegertracing/jaeger:2.10.0
    restart: unless-stopped
    ports:
      - 127.0.0.1:16686:16686

volumes:
  redis:
  temporal:
  workspace:
