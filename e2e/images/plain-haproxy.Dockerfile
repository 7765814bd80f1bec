# Debian 12's HAProxy 2.6 and nothing of ours. Percona's images have 2.8.
FROM debian:trixie-slim
RUN for file in $(grep -rls trixie /etc/apt/sources.list /etc/apt/sources.list.d); do \
        sed s/trixie/bookworm/g "$file" >"/etc/apt/sources.list.d/bookworm-${file##*/}.${file##*.}"; \
    done \
    && apt-get update \
    && apt-get install -y --no-install-recommends 'haproxy=2.6.*' \
    && rm -rf /var/lib/apt/lists/*
USER 1001
