# PostgreSQL 17 and Patroni 4, from Debian's packages, for operators/rsm/examples/postgres.yaml.
FROM debian:trixie-slim
# The first file keeps the package from creating a database of its own.
RUN mkdir -p /etc/postgresql-common/createcluster.d \
    && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.d/none.conf \
    && apt-get update \
    && apt-get install -y --no-install-recommends postgresql-17 patroni python3-kubernetes curl libnss-wrapper \
    && rm -rf /var/lib/apt/lists/* /etc/ssl/private/ssl-cert-snakeoil.key
ENV PATH=/usr/lib/postgresql/17/bin:$PATH LANG=C.UTF-8
USER 65532:65532
