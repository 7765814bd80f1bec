apiVersion: v2
name: quorate
description: Kubernetes operators for replicated databases
type: application
version: 0.1.0
appVersion: 0.1.0
