# shellcheck shell=bash
# The tools and the private Docker engine of the offline path. Sourced by e2e/cluster.
#
# The engine neither forwards nor masquerades, so no packet of a container or pod leaves the host.
# An image build that installs packages therefore needs the host's network.

install_tools() {
  [[ $(cat "$STATE/tools.done" 2>/dev/null) == "$KUBERNETES" && -x $STATE/docker-config/cli-plugins/docker-buildx ]] && return
  if [[ $EUID != 0 ]] || ! grep -qsx VERSION_CODENAME=bookworm /etc/os-release || ! command -v micromamba >/dev/null; then
    fail "no Docker engine here can pull images, and building them from packages needs root on Debian 12, with micromamba"
  fi
  say "installing tools"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
    docker.io mmdebstrap debian-archive-keyring iproute2 iptables >/dev/null
  # Debian 12 has no kind, and its Docker 20.10 cannot start a privileged container on a host that
  # lacks any capability. Debian 13's builds of both run on it, unpacked and not installed.
  local apt=$STATE/apt mirror
  # shellcheck disable=SC2016 # the placeholder is apt's
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p)
  rm -rf "$apt" "$STATE/debs" "$STATE/conda"
  mkdir -p "$apt"/{lists/partial,cache,parts}
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$apt/sources.list"
  local options=(-qq -o "Dir::Etc::sourcelist=$apt/sources.list" -o "Dir::Etc::sourceparts=$apt/parts"
    -o "Dir::State::lists=$apt/lists" -o "Dir::Cache=$apt/cache" -o APT::Sandbox::User=root)
  apt-get "${options[@]}" update
  (cd "$apt" && apt-get "${options[@]}" download kind docker.io && for deb in *.deb; do dpkg -x "$deb" "$STATE/debs"; done)
  micromamba create -q -y -p "$STATE/conda" -c conda-forge \
    kubernetes-{server,node,client}="$KUBERNETES" kubernetes-helm coredns docker-buildx >/dev/null
  mkdir -p "$STATE/docker-config/cli-plugins"
  ln -sf "$STATE/conda/bin/docker-buildx" "$STATE/docker-config/cli-plugins/"
  echo "$KUBERNETES" >"$STATE/tools.done"
}

start_engine() {
  [[ $(cat /proc/sys/net/ipv4/ip_forward) == 0 ]] ||
    fail "this host forwards packets, so the cluster would not be cut off from the network"
  engine_answers && return
  say "starting the private Docker engine"
  # An engine that was killed leaves its mounts behind.
  findmnt -rn -o TARGET | awk -v data="$STATE/docker/" 'index($0, data) == 1 || /^\/run\/quorate-docker\//' |
    sort -r | xargs -r umount -l
  rm -rf "$STATE/docker.pid" /run/quorate-docker
  setsid -f "$STATE/debs/usr/sbin/dockerd" -H "$DOCKER_HOST" --data-root "$STATE/docker" \
    --exec-root /run/quorate-docker --pidfile "$STATE/docker.pid" \
    --iptables=false --ip-masq=false --ip-forward=false \
    --userland-proxy-path "$STATE/debs/usr/sbin/docker-proxy" </dev/null >"$STATE/docker.log" 2>&1
  for _ in {1..60}; do
    engine_answers && return
    sleep 1
  done
  fail "the engine did not start: see $STATE/docker.log"
}

# Returns once the engine is gone, so that a run that follows at once can start its own.
stop_engine() {
  local pid
  pid=$(cat "$STATE/docker.pid")
  kill "$pid"
  for _ in {1..60}; do
    [[ -e $STATE/docker.pid ]] || return 0
    sleep 0.5
  done
  fail "the engine (process $pid) did not stop: see $STATE/docker.log"
}
