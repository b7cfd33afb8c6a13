# One image for the Prefect server, its workers and the scoring server. PyPI's torch for Linux brings its CUDA libraries.
FROM python:3.11-slim

RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/*
COPY . /tmp/modsift
RUN pip install --no-cache-dir -c /tmp/modsift/constraints.txt '/tmp/modsift[all]' && rm -r /tmp/modsift

# The workspace is mounted, and belongs to a user of the host.
RUN git config --system safe.directory /workspace
# That user has no account here, and DVC and PyTorch ask for a name. A new volume takes the mode of .cache.
RUN install -d -m 1777 /home/modsift /home/modsift/.cache
ENV HOME=/home/modsift USER=modsift
WORKDIR /workspace
ENV DO_NOT_TRACK=1 PREFECT_SERVER_ANALYTICS_ENABLED=false PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false
