# Starts a Galera node, lets two more join one after the other, and writes.
set -eu
trap 'tail -n 20 ./*.log' EXIT
sql() { node=$1; shift; mariadb --no-defaults --socket "/work/$node.sock" -uroot -Nse "$@"; }

start() {
  n=$1
  shift
  mkdir -p "$n" "tmp$n"
  cat >"$n.cnf" <<END
[mysqld]
datadir=/work/$n
tmpdir=/work/tmp$n
socket=/work/$n.sock
pid-file=/work/$n.pid
port=330$n
skip-name-resolve
binlog_format=ROW
innodb_autoinc_lock_mode=2
wsrep_on=ON
wsrep_provider=/usr/lib/galera/libgalera_smm.so
wsrep_cluster_address=gcomm://127.0.0.1:4510
wsrep_node_name=node$n
wsrep_node_address=127.0.0.1:45${n}0
wsrep_sst_method=mariabackup
wsrep_sst_auth=root:
wsrep_sst_receive_address=127.0.0.1:45${n}5
END
  mariadbd --defaults-file="/work/$n.cnf" "$@" >"$n.log" 2>&1 &
  until sql "$n" "SHOW STATUS LIKE 'wsrep_local_state_comment'" 2>/dev/null | grep -q Synced; do
    kill -0 $!
    sleep 0.1
  done
}

mariadb-install-db --no-defaults --datadir=/work/1 --auth-root-authentication-method=normal --skip-test-db \
  --skip-name-resolve >install.log 2>&1
start 1 --wsrep-new-cluster
start 2
start 3
sql 1 'CREATE DATABASE app'
echo written
