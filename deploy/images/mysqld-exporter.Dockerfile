# Prometheus' mysqld_exporter, for the clusters of pxc and ndb that have spec.metrics.enabled.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends prometheus-mysqld-exporter \
    && rm -rf /var/lib/apt/lists/*
USER 65534:65534
ENTRYPOINT ["prometheus-mysqld-exporter"]
