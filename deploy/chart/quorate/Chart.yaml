apiVersion: v2
name: quorate
description: Kubernetes operators for replicated databases
type: application
version: 0.2.0
appVersion: 0.2.0
