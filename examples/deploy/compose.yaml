# Two nodes and a console. Set POSTGRES_PASSWORD (letters and digits) and SIGNALBOX_TOKEN in a .env file beside it.
x-signalbox: &signalbox
  build: .
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://app:${POSTGRES_PASSWORD:?}@database/app
    SIGNALBOX_TOKEN: ${SIGNALBOX_TOKEN:?}
  depends_on:
    database:
      condition: service_healthy

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: app
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, app]
      interval: 2s
      retries: 30

  worker:
    <<: *signalbox
    command: [worker, --health-port, "4401"]
    # Longer than shutdownGrace.
    stop_grace_period: 35s
    deploy:
      replicas: 2

  console:
    <<: *signalbox
    command: [console, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:4400:4400
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:4400/api/health').then((r) => process.exit(+!r.ok))"]

volumes:
  data:
