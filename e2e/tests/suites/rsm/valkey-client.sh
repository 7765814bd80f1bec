# Writes to the Valkey server of its own pod for $1 seconds, so that no network fault comes between the two.
# Prints "plain N MILLISECONDS" for each acknowledged write, and "waited N MILLISECONDS" for each that WAIT confirmed.
end=$(($(date +%s) + $1))
write() {
  n=0
  while [ "$(date +%s)" -lt "$end" ]; do
    n=$((n + 1))
    replies=$(printf "sadd $1 $n\n$2" | timeout 2 valkey-cli 2>/dev/null | paste -sd' ')
    if echo "$replies" | grep -qxE "$3"; then echo "$1 $n $(date +%s%3N)"; fi
    sleep 0.1
  done
}
write plain '' 1 &
write waited 'wait 1 1000\n' '1 [1-9]'
wait
