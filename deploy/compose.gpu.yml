# On top of docker-compose.yml: a worker for each NVIDIA card. It needs the NVIDIA Container Toolkit.

services:
  service:
    build:
      target: cuda
    environment:
      PROOFMILL_BACKEND: cuda
    ulimits:
      memlock: -1
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu] }
