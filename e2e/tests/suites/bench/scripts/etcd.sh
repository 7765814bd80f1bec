# Starts three etcd members, sets root's password as the example does, and writes a key.
set -eu
peers=m1=http://127.0.0.1:2380,m2=http://127.0.0.2:2380,m3=http://127.0.0.3:2380
for n in 1 2 3; do
  etcd --name "m$n" --data-dir "m$n" --bcrypt-cost 4 --initial-cluster "$peers" \
    --listen-peer-urls "http://127.0.0.$n:2380" --initial-advertise-peer-urls "http://127.0.0.$n:2380" \
    --listen-client-urls "http://127.0.0.$n:2379" --advertise-client-urls "http://127.0.0.$n:2379" 2>"m$n.log" &
done
until etcdctl --command-timeout 300ms get any 2>/dev/null; do sleep 0.1; done
etcdctl user add root:password
etcdctl auth enable
etcdctl --user root:password put key value
echo written
