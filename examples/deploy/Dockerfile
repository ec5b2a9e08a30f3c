# An image of an application that depends on Signalbox. Copy this file into the application's folder.
FROM node:22-slim AS packages
# For a dependency that is given as a git URL.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git
WORKDIR /app
COPY . .
RUN npm ci --omit=dev

FROM node:22-slim
# tini reaps the processes that a killed handler leaves behind.
RUN apt-get update && apt-get install -y --no-install-recommends tini && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY --from=packages /app .
ENV NODE_ENV=production SIGNALBOX_LOG_FORMAT=json SIGNALBOX_CACHE_DIR=/tmp/signalbox
USER node
EXPOSE 4400 4401
HEALTHCHECK --start-period=60s CMD ["node", "-e", "fetch('http://127.0.0.1:4401/ready').then((r) => process.exit(+!r.ok))"]
ENTRYPOINT ["tini", "--", "node_modules/.bin/signalbox"]
CMD ["start", "--host", "0.0.0.0", "--health-port", "4401"]
