# shellcheck shell=bash
# Builds from packages the images that would otherwise be pulled. Sourced by e2e/cluster.

has_image() { docker image inspect "$1" >/dev/null 2>&1; }

build() {
  docker build --network host "$@" >"$STATE/build.log" 2>&1 || { cat "$STATE/build.log" >&2; fail "an image did not build"; }
}

build_base_image() {
  has_image debian:trixie-slim && return
  say "building debian:trixie-slim"
  # Through a file, so that a failed bootstrap cannot leave half an image under the name.
  mmdebstrap --quiet --variant=minbase --aptopt='Acquire::Check-Valid-Until "false"' trixie "$STATE/base.tar"
  docker import -c 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
    "$STATE/base.tar" debian:trixie-slim >/dev/null
  rm "$STATE/base.tar"
}

kubeadm_images() { kubeadm config images list --kubernetes-version "v$KUBERNETES"; }

save_control_plane_images() {
  local archive=$1 context=$STATE/build/control-plane name names=() etcd_tag
  etcd_tag=$(sed -n 's/.*imageTag: \([^}]*\).*/\1/p' offline/kind.yaml)
  mkdir -p "$context"
  cp "$STATE"/conda/bin/{kube-apiserver,kube-controller-manager,kube-scheduler,kube-proxy,coredns} "$context"
  build -t control-plane -f offline/control-plane.Dockerfile "$context"
  for name in $(kubeadm_images); do
    case $name in
      */coredns:*) build -t "$name" - <<<$'FROM control-plane\nENTRYPOINT ["coredns"]' ;;
      */pause:*) build -t "$name" - <<<$'FROM control-plane\nENTRYPOINT ["sleep", "infinity"]' ;;
      */etcd:*) name=${name%:*}:$etcd_tag && docker tag control-plane "$name" ;;
      *) docker tag control-plane "$name" ;;
    esac
    names+=("$name")
  done
  docker save -o "$archive" "${names[@]}"
}

# The tag holds a digest of the sources, so editing one of them rebuilds the image.
node_image() {
  local digest
  digest=$(find offline/node offline/{images.sh,kind.yaml,*.Dockerfile} -type f | LC_ALL=C sort | xargs sha256sum | sha256sum)
  echo "quorate-node:$KUBERNETES-${digest:0:12}"
}

build_node_image() {
  has_image "$1" && return
  say "building the node image"
  local root=$STATE/build/node/root
  rm -rf "$STATE/build"
  mkdir -p "$root"
  cp -r offline/node/. "$root"
  save_control_plane_images "$root/kind/images.tar"
  cp "$STATE"/conda/bin/{kubeadm,kubelet,kubectl} "$root/usr/local/bin"
  printf v%s "$KUBERNETES" >"$root/kind/version"
  sed -i "s|@SANDBOX_IMAGE@|$(kubeadm_images | grep /pause:)|" "$root/etc/containerd/config.toml"
  build -t "$1" -f offline/node.Dockerfile "$STATE/build/node"
  rm -rf "$STATE/build"
  # Each is over a gigabyte.
  docker images quorate-node --format '{{.Repository}}:{{.Tag}}' | { grep -vxF "$1" || true; } | xargs -r docker rmi >/dev/null
}
