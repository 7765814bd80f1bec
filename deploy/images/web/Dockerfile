# The server of svc-merger's example: nginx on $PORT, answering with its pod's name. curl is there to call it with.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends nginx curl \
    && rm -rf /var/lib/apt/lists/*
COPY nginx.conf.in /etc/nginx/
ENV PORT=8080
USER 65532:65532
# nginx reads no variables in its configuration, and fails on an IPv6 address if the kernel has no IPv6. `exec` lets
# SIGTERM reach it, on which it stops at once.
ENTRYPOINT ["sh", "-c", "sed -e \"s/@PORT@/$PORT/\" -e \"$([ -e /proc/net/if_inet6 ] || echo /::/d)\" /etc/nginx/nginx.conf.in >/tmp/nginx.conf && exec nginx -e stderr -c /tmp/nginx.conf"]
