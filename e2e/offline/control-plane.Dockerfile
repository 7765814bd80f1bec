# Every control-plane program in one image, which is then tagged with each name that kubeadm asks for.
FROM debian:trixie-slim
RUN apt-get update && apt-get install -y --no-install-recommends etcd-server iptables conntrack
COPY kube-* coredns /usr/local/bin/
