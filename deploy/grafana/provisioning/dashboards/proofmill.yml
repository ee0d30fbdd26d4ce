apiVersion: 1
providers:
  - { name: Proofmill, type: file, options: { path: /etc/grafana/dashboards } }
