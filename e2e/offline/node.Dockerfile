# A kind node made from packages. root/ is the directory node/ plus the Kubernetes programs and images.
FROM debian:trixie-slim
RUN apt-get update && apt-get install -y --no-install-recommends systemd systemd-sysv dbus containerd runc \
    containernetworking-plugins iptables nftables iproute2 conntrack mount procps inotify-tools
COPY root/ /
RUN systemctl enable containerd kubelet open-volumes \
    && systemctl mask systemd-binfmt systemd-sysctl systemd-tmpfiles-setup getty.target
ENV container=docker
STOPSIGNAL SIGRTMIN+3
ENTRYPOINT ["/usr/local/bin/boot"]
