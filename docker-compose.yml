# The service on the CPU, with TLS and a token, Prometheus and Grafana. docs/deployment.md says how to call it.
#   docker compose up
#   docker compose -f docker-compose.yml -f deploy/compose.gpu.yml up

name: proofmill

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: ["/tmp:exec"] # kernels for the CPU are loaded from there

x-build: &build
  context: .
  dockerfile: deploy/Dockerfile
  target: cpu

services:
  credentials:
    <<: *confined
    build: *build
    command: [credentials, /credentials, --password-file, /passwords/grafana]
    volumes: ["credentials:/credentials", "passwords:/passwords"]

  service:
    <<: *confined
    build: *build
    command: [serve, --listen, "0.0.0.0:50051", --transfer-listen, "0.0.0.0:50052", --metrics, "0.0.0.0:9464"]
    environment:
      PROOFMILL_CALL_PORT: "50050"
      PROOFMILL_TLS_CERTIFICATE: file:/credentials/tls.crt
      PROOFMILL_TLS_KEY: file:/credentials/tls.key
      PROOFMILL_TOKENS: file:/credentials/tokens
      PROOFMILL_STORE: /data/store
    depends_on:
      credentials: { condition: service_completed_successfully }
    # The call port, gRPC, and each worker's transfer port. Responses name them, so the numbers must be the same outside.
    ports: ["127.0.0.1:50050-50059:50050-50059"]
    volumes: ["credentials:/credentials:ro", "data:/data", "cache:/cache"]
    init: true
    restart: unless-stopped
    stop_grace_period: 2m

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/helm/proofmill/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    user: "10001:0" # the owner of the password's file
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /passwords/grafana
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    depends_on:
      credentials: { condition: service_completed_successfully }
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/helm/proofmill/dashboards:/etc/grafana/dashboards:ro
      - passwords:/passwords:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

volumes:
  cache:
  credentials:
  data:
  grafana:
  passwords:
  prometheus:
