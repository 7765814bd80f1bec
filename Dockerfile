# The images that hold Quorate's own programs, for linux/amd64 and linux/arm64. Each has a target:
#
#   docker build --target pxc-operator -t registry.example/pxc-operator:0.2.0 .
#
# deploy/build-images builds them all. The compiler runs on the machine that builds, also for the other architecture.

# A Debian image with rustup.
ARG BUILDER=rust:1.95-bookworm
# `prebuilt` takes the programs from the build context instead.
ARG PROGRAMS=compiled

FROM --platform=$BUILDPLATFORM $BUILDER AS compiled
ARG TARGETARCH
WORKDIR /source
COPY deploy/images/install-cross-compiler /usr/local/bin/
RUN install-cross-compiler "$TARGETARCH"
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/source/target,sharing=locked \
    deploy/images/compile "$TARGETARCH" /programs

FROM scratch AS prebuilt
COPY . /programs

FROM $PROGRAMS AS programs

FROM scratch AS rsm-operator
COPY --from=programs /programs/rsm-operator /
USER 65532:65532
ENTRYPOINT ["/rsm-operator"]

FROM scratch AS rsm-agent
COPY --from=programs /programs/rsm-agent /
USER 65532:65532
ENTRYPOINT ["/rsm-agent"]

FROM scratch AS svc-merger-operator
COPY --from=programs /programs/svc-merger-operator /
USER 65532:65532
ENTRYPOINT ["/svc-merger-operator"]

# The operator, and the agent. The pods' init container runs the agent through a link.
FROM scratch AS pxc-operator
COPY --from=programs /programs/pxc-operator /programs/pxc-agent /programs/pxc-links/ /
USER 65532:65532
ENTRYPOINT ["/pxc-operator"]

# The operator, and the agent that each pod's first init container copies out.
FROM scratch AS ndb-operator
COPY --from=programs /programs/ndb-operator /programs/ndb-agent /
USER 65532:65532
ENTRYPOINT ["/ndb-operator"]

# HAProxy 3.0 for a PerconaXtraDBCluster.
FROM debian:trixie-slim AS pxc-haproxy
RUN apt-get update \
    && apt-get install --yes --no-install-recommends haproxy \
    && rm -rf /var/lib/apt/lists/*
# Below crVersion 1.15 the pod's template calls these paths. Any user may write the directory, as with the volume that
# is mounted over it.
RUN for path in /usr/bin/peer-list /usr/bin/add_pxc_nodes.sh /usr/local/bin/check_pxc.sh \
        /usr/local/bin/readiness-check.sh /usr/local/bin/liveness-check.sh; do \
        ln -s /usr/local/bin/pxc-agent "$path"; \
    done \
    && install -d -m 1777 /etc/haproxy/pxc
COPY --from=programs /programs/pxc-agent /usr/local/bin/
USER 1001
STOPSIGNAL SIGUSR1
ENTRYPOINT ["/usr/local/bin/pxc-agent", "proxy-entrypoint"]
CMD ["haproxy"]
