# Puts Postgres in the place of Redis. See docs/deploying.md.
x-on-postgres: &on-postgres
  environment:
    # The connection stays on the project's own network, so it has no TLS.
    ALC_STORE: postgres://alc:${POSTGRES_PASSWORD:?choose a password, of letters and digits}@postgres/alc?sslmode=disable
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy
      required: false

services:
  gateway: *on-postgres
  worker: *on-postgres

  redis:
    profiles: [redis]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: alc
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # While the image sets a new database up, it listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, alc]
      interval: 2s
      retries: 30

volumes:
  postgres:
