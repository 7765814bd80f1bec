# The cluster that runs on the node image made from packages.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
networking:
  # The node image brings a plain bridge.
  disableDefaultCNI: true
kubeadmConfigPatches:
  - |
    kind: KubeletConfiguration
    cgroupDriver: cgroupfs
    cgroupRoot: /
    oomScoreAdj: 0
  # kubeadm picks etcd's flags by its tag, and Debian 13 ships 3.5.
  # With one node there is nobody to elect, and on a busy host a missed renewal would restart the component.
  - |
    kind: ClusterConfiguration
    etcd: {local: {imageTag: 3.5.16-0}}
    # With no lease to lose, the manager outlives a restart of the API server, and its watches can take a minute to
    # return. With the default grace of 50 s it would then take the node for lost, and empty every Service.
    controllerManager:
      extraArgs: {enable-hostpath-provisioner: "true", leader-elect: "false", node-monitor-grace-period: 5m}
    scheduler: {extraArgs: {leader-elect: "false"}}
