# A Prefect server and its workers (docs/retraining.md), and a scoring server with its queue (docs/operating.md).
name: modsift

# A variable with no value is taken from the shell, if it is set there.
x-credentials: &credentials
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:
  AWS_DEFAULT_REGION:
  AWS_ENDPOINT_URL:
  MODSIFT_DATABASE_PASSWORD:

x-alerts: &alerts
  MODSIFT_ALERT_WEBHOOK:
  MODSIFT_WEBHOOK_SECRET:

# The workspace's owner, so that no file in it comes to be root's.
x-user: &user "${HOST_UID:?set it to the output of id -u}:${HOST_GID:?set it to the output of id -g}"

x-worker: &worker
  build: .
  user: *user
  # pipeline/ holds a link to the installed library, and the host's is at another path.
  tmpfs:
    - /workspace/pipeline:uid=${HOST_UID},gid=${HOST_GID},mode=755
  init: true
  restart: unless-stopped
  depends_on:
    server:
      condition: service_healthy
  environment:
    <<: [*credentials, *alerts]
    PREFECT_API_URL: http://server:4200/api
    PREFECT_API_AUTH_STRING:
    HF_TOKEN:
    HF_ENDPOINT:
    HF_HUB_OFFLINE:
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
      PREFECT_SERVER_API_AUTH_STRING:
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
      - &cache ${HOST_CACHE:-cache}:/home/modsift/.cache

  gpu:
    <<: *worker
    command: modsift-gpu
    profiles: [gpu]
    volumes:
      - ${GPU_WORKSPACE:-../gpu-workspace}:/workspace
      - *cache
    shm_size: 1gb  # for DDP
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}

  serve:
    build:
      context: .
      target: ${SERVE_IMAGE:-serve}  # `worker` has torch, enelvo and Prefect too
    user: *user
    profiles: [serve]
    init: true
    restart: unless-stopped
    depends_on:
      queue:
        condition: service_healthy
    command: >-
      modsift serve --host 0.0.0.0 --workers 2 --queue postgresql://modsift@queue/modsift ${SERVE:-}
    environment:
      <<: [*credentials, *alerts]
      PREFECT_API_URL: http://server:4200/api  # for --on-alert
      PREFECT_API_AUTH_STRING:
      FORWARDED_ALLOW_IPS: "*"  # a proxy on the host does not come from the container's loopback
      MODSIFT_API_KEY:  # it refuses to start with none
      MODSIFT_REGISTRY:
      MODSIFT_CORAL_SECRET:
      MODSIFT_DISCOURSE_SECRET:
      MODSIFT_DISCOURSE_API_KEY:
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - ${CPU_WORKSPACE:?set it to the absolute path of a workspace}:/workspace:ro
      - *cache
    stop_grace_period: 40s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/health')"]
      interval: 10s
      start_period: 2m

  queue:
    image: postgres:17
    profiles: [serve]
    restart: unless-stopped
    environment:
      POSTGRES_USER: modsift
      POSTGRES_PASSWORD: ${MODSIFT_DATABASE_PASSWORD:-}  # it refuses to start with none
    volumes:
      - queue:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, modsift]
      interval: 5s

volumes:
  cache:
  prefect:
  queue:
