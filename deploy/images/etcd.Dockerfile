# etcd 3.5 with its tools, openssl and a shell, which the example's start script and actions need.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends etcd-server etcd-client openssl \
    && rm -rf /var/lib/apt/lists/*
USER 65532:65532
ENTRYPOINT ["etcd"]
