# A patch for CoreDNS's ConfigMap. The packaged CoreDNS cannot read kubeadm's configuration; this one also forwards nothing.
data:
  Corefile: |
    .:53 {
      errors
      health
      ready
      kubernetes cluster.local in-addr.arpa ip6.arpa {
        ttl 30
      }
    }
