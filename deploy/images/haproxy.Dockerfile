# HAProxy 3.0 for a PerconaXtraDBCluster. The build context holds only pxc-agent.
FROM debian:trixie-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends haproxy \
 && rm -rf /var/lib/apt/lists/*
# The pod's template calls these paths. Any user may write the directory, as with the volume that is mounted over it.
RUN for path in /usr/bin/peer-list /usr/bin/add_pxc_nodes.sh /usr/local/bin/check_pxc.sh \
        /usr/local/bin/readiness-check.sh /usr/local/bin/liveness-check.sh; do \
        ln -s /usr/local/bin/pxc-agent "$path"; \
    done \
    && install -d -m 1777 /etc/haproxy/pxc
COPY pxc-agent /usr/local/bin/pxc-agent
USER 1001
STOPSIGNAL SIGUSR1
ENTRYPOINT ["/usr/local/bin/pxc-agent", "proxy-entrypoint"]
CMD ["haproxy"]
