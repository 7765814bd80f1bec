# MariaDB with Galera. The pod's init container brings the agent, so any image with these programs would do.
FROM debian:trixie-slim
# The package takes the user as it finds it. The last four packages are what its state transfer script calls.
RUN groupadd --gid 1001 mysql \
    && useradd --uid 1001 --gid 1001 --no-create-home --home-dir /nonexistent --shell /bin/false mysql \
    && apt-get update \
    && apt-get install -y --no-install-recommends mariadb-server galera-4 mariadb-backup \
        iproute2 openssl procps socat \
    && rm -rf /var/lib/apt/lists/* /var/lib/mysql \
    && install -d -o 1001 -g 1001 /var/lib/mysql
# A donor sleeps for ten seconds to let the joiner open its port, which is most of a small transfer. Let it knock for
# as long instead, with a timeout for a joiner that has gone.
RUN knock='tcmd="$tcmd,retry=50,interval=0.2,connect-timeout=2"' \
    && sed -i "s/^\( *\)sleep 10\$/\1if [ \$tfmt = socat ]; then $knock; else sleep 10; fi/" \
        /usr/bin/wsrep_sst_mariabackup
USER 1001:1001
CMD ["mariadbd"]
