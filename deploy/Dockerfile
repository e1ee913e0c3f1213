# The image for cron-job.yaml and indexed-job.yaml. It has not been built or run.
#   npm ci && npm pack --pack-destination deploy && docker build -t YOUR_REGISTRY/delta-lineage deploy
FROM node:22-slim
COPY delta-lineage-*.tgz /tmp/
RUN npm install --global /tmp/delta-lineage-*.tgz && rm /tmp/delta-lineage-*.tgz && npm cache clean --force
USER 1000
ENTRYPOINT ["delta-lineage"]
