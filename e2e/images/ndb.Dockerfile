# What the operator relies on in Oracle's image, made from packages. e2e/ndb-image fills the context.
FROM debian:trixie-slim
# Debian's group 27 is sudo, and Oracle's image gives that number to mysql.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libssl3t64 libstdc++6 libtinfo6 tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --non-unique --gid 27 mysql \
    && useradd --system --uid 27 --gid 27 mysql \
    && install -d -o 27 -g 27 /var/lib/mysql /var/lib/mysql-files /var/run/mysqld \
    && printf '%s\n' '[mysqld]' socket=/var/lib/mysql/mysql.sock secure-file-priv=/var/lib/mysql-files \
        pid-file=/var/run/mysqld/mysqld.pid '[client]' socket=/var/lib/mysql/mysql.sock >/etc/my.cnf
COPY server /opt/mysql
COPY nodes/ndb_mgmd nodes/ndbmtd /usr/sbin/
COPY nodes/ndb_mgm nodes/ndb_restore /usr/bin/
RUN ln -s /opt/mysql/bin/mysqld /usr/sbin/ \
    && ln -s /opt/mysql/bin/mysql /opt/mysql/bin/mysqladmin /opt/mysql/bin/mysql_tzinfo_to_sql /usr/bin/
