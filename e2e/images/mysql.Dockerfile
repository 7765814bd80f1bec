# Oracle's MySQL, made to accept the options of Percona's server. e2e/mysql-image fills the context.
FROM debian:trixie-slim
RUN apt-get update && apt-get install -y --no-install-recommends openssl && rm -rf /var/lib/apt/lists/* \
    && install -d -o 1001 -g 1001 /var/lib/mysql
COPY server /opt/mysql
COPY mysqld-without-galera /usr/local/bin/mysqld
ENV PATH=$PATH:/opt/mysql/bin
USER 1001:1001
