# Valkey with Sentinel, valkey-cli and a shell, which the example's start scripts and actions need.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends valkey-server valkey-sentinel \
    && rm -rf /var/lib/apt/lists/*
USER 65532:65532
ENTRYPOINT ["valkey-server"]
