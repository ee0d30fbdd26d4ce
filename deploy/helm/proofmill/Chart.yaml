apiVersion: v2
name: proofmill
description: A remote GPU proving service
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.27.0-0"
