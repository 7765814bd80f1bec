# Starts two management nodes, two data nodes and a server, and writes a row. The data nodes' settings are in $1, and
# the server's in $2. With "roll" in $3, it then changes DataMemory and restarts each process in turn.
set -eu
trap 'tail -n 20 ./*.log' EXIT
managers=127.0.0.1:1186,127.0.0.1:1187
sql() { mysql --no-defaults --socket /work/socket -uroot -Nse "$1"; }
manage() { ndb_mgm --no-defaults --ndb-connectstring="$managers" --connect-retries=1 -e "$1"; }
wait_for() { until "$@" >/dev/null 2>&1; do sleep 0.2; done; }
has_started() { manage "$1 status" | grep -q ': started'; }
is_connected() { manage "$1 status" | grep -q ': connected'; }

mkdir 1 2 3 4
cat >config.ini <<END
[ndbd default]
NoOfReplicas=2
$1
[ndb_mgmd]
NodeId=1
HostName=127.0.0.1
DataDir=/work/1
[ndb_mgmd]
NodeId=2
HostName=127.0.0.1
PortNumber=1187
DataDir=/work/2
[ndbd]
NodeId=3
HostName=127.0.0.1
DataDir=/work/3
[ndbd]
NodeId=4
HostName=127.0.0.1
DataDir=/work/4
[mysqld]
END
printf '%s\n' "$2" user=root datadir=/work/server socket=/work/socket pid-file=/work/mysqld.pid secure-file-priv=NULL >my.cnf

start_manager() {
  ndb_mgmd --no-defaults --ndb-nodeid="$1" --config-file=config.ini --config-cache=0 --nodaemon >>"$1.log" 2>&1 &
  echo $! >"$1.pid"
}
start_data_node() {
  ndbmtd --no-defaults --ndb-nodeid="$1" --ndb-connectstring="$managers" --connect-retry-delay=1 --foreground >>"$1.log" 2>&1 &
  echo $! >"$1.pid"
}
start_server() {
  mysqld --defaults-file=/work/my.cnf --ndbcluster --ndb-connectstring="$managers" >>server.log 2>&1 &
  echo $! >server.pid
}
ends() { wait "$(cat "$1.pid")" || true; }

start_manager 1
start_manager 2
start_data_node 3
start_data_node 4
mysqld --defaults-file=/work/my.cnf --initialize-insecure >server.log 2>&1
start_server
wait_for sql 'CREATE DATABASE IF NOT EXISTS app; CREATE TABLE IF NOT EXISTS app.t (n INT AUTO_INCREMENT PRIMARY KEY) ENGINE = NDB; INSERT INTO app.t VALUES ()'
echo written
[ "${3:-}" = roll ] || exit 0

sed -i 's/^DataMemory=.*/DataMemory=32M/' config.ini
for id in 2 1; do
  kill "$(cat "$id.pid")"
  ends "$id"
  start_manager "$id"
  wait_for is_connected "$id"
done
for id in 3 4; do
  wait_for manage "$id stop"
  ends "$id"
  start_data_node "$id"
  wait_for has_started "$id"
done
sql SHUTDOWN
ends server
start_server
wait_for sql 'INSERT INTO app.t VALUES ()'
echo rolled
sql "SELECT MIN(config_value) FROM ndbinfo.config_values JOIN ndbinfo.config_params ON config_param = param_number WHERE param_name = 'DataMemory'"
