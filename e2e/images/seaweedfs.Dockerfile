# An S3 server for the tests of backups, with the tools that read a backup without Quorate.
FROM quorate.invalid/mariadb-galera:11.8
USER root
RUN apt-get update \
    && apt-get install -y --no-install-recommends age curl zstd \
    && rm -rf /var/lib/apt/lists/*
COPY weed /usr/local/bin/
USER 1001:1001
