apiVersion: v2
name: quorate
description: Kubernetes operators for replicated databases
type: application
version: 0.2.0
appVersion: 0.2.0
# The admission policy needs 1.30. The suffix lets in the versions of managed clusters, such as 1.30.2-gke.1.
kubeVersion: ">=1.30.0-0"
