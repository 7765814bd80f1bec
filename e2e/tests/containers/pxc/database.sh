# A Galera node that is a primary component by itself. To a proxy that is as good as a member, and it starts sooner.
set -e
mariadb-install-db --no-defaults --datadir=/var/lib/mysql --skip-test-db --innodb-log-file-size=8M >/dev/null
cat >/tmp/init.sql <<SQL
CREATE USER monitor IDENTIFIED BY '$MONITOR_PASSWORD';
CREATE USER app;
GRANT ALL ON *.* TO app;
SQL
# Each node has an authority of its own.
new_key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc)
openssl req -x509 "${new_key[@]}" -subj "/CN=$HOSTNAME CA" -keyout /tmp/ca.key -out /tmp/ca.crt
openssl req -x509 "${new_key[@]}" -subj /CN=db-pxc -keyout /tmp/tls.key -out /tmp/tls.crt \
  -CA /tmp/ca.crt -CAkey /tmp/ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:db-pxc
# MariaDB has no X protocol, so something else answers on that port.
socat TCP-LISTEN:33060,fork,reuseaddr EXEC:hostname &
exec mariadbd --no-defaults --datadir=/var/lib/mysql --socket=/tmp/mysql.sock --init-file=/tmp/init.sql \
  --skip-name-resolve --extra-port=33062 --extra-max-connections=100 --proxy-protocol-networks='*' \
  --ssl-ca=/tmp/ca.crt --ssl-cert=/tmp/tls.crt --ssl-key=/tmp/tls.key \
  --innodb-log-file-size=8M --binlog-format=ROW --wsrep-on --wsrep-provider=/usr/lib/galera/libgalera_smm.so \
  --wsrep-provider-options=gcache.size=8M --wsrep-cluster-address=gcomm://
