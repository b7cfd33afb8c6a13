# A Prefect server and its workers. See docs/retraining.md.
name: modsift

x-worker: &worker
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    server:
      condition: service_healthy
  environment:
    PREFECT_API_URL: http://server:4200/api
    # Taken from the shell, if they are set there.
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_SESSION_TOKEN:
    AWS_DEFAULT_REGION:
    AWS_ENDPOINT_URL:
  entrypoint:
    - sh
    - -c
    - modsift init . && exec prefect worker start --type process --install-policy never --pool "$$0"

services:
  server:
    build: .
    restart: unless-stopped
    command: prefect server start --host 0.0.0.0
    environment:
      PREFECT_HOME: /prefect
      # prefect.toml says why.
      PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE: prefect.server.concurrency.lease_storage.filesystem
      PREFECT_SERVER_UI_API_URL: http://127.0.0.1:4200/api
    ports:
      - 127.0.0.1:4200:4200
    volumes:
      - prefect:/prefect
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 10s
      start_period: 2m

  cpu:
    <<: *worker
    command: modsift-cpu
    volumes:
      - ${CPU_WORKSPACE:?set it to the absolute path of a workspace}:/workspace

  gpu:
    <<: *worker
    command: modsift-gpu
    profiles: [gpu]
    volumes:
      - ${GPU_WORKSPACE:-../gpu-workspace}:/workspace
    shm_size: 1gb  # for DDP
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}

volumes:
  prefect:
