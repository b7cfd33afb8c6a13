# Two images. `--target serve` scores and keeps a queue, with no torch. `--target worker`, the default, is for
# the Prefect server and its workers. PyPI's torch for Linux brings its CUDA libraries.
FROM python:3.11-slim AS wheel
COPY . /source
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /dist /source && cp /source/constraints.txt /dist

FROM python:3.11-slim AS base
# compose.yaml runs as a user of the host, who has no account here, and DVC and PyTorch ask for a name.
# A new volume takes the mode of .cache.
RUN install -d -m 1777 /home/modsift /home/modsift/.cache /workspace
ENV HOME=/home/modsift USER=modsift NUMBA_CACHE_DIR=/home/modsift/.cache/numba DO_NOT_TRACK=1
WORKDIR /workspace

FROM base AS serve
# boto3 reads a registry on S3. The s3 extra would bring DVC too.
RUN --mount=from=wheel,source=/dist,target=/dist \
    pip install --no-cache-dir -c /dist/constraints.txt "$(echo /dist/*.whl)[queue]" boto3
USER 10001:10001
EXPOSE 8000
CMD ["modsift", "serve", "--host", "0.0.0.0"]

FROM base AS worker
# On a GPU, torch's Triton kernels are compiled as they first run. The base image has Python's headers.
RUN apt-get update && apt-get install -y --no-install-recommends git gcc libc6-dev && rm -rf /var/lib/apt/lists/*
RUN --mount=from=wheel,source=/dist,target=/dist \
    pip install --no-cache-dir -c /dist/constraints.txt "$(echo /dist/*.whl)[all]"
# The workspace is mounted, and belongs to a user of the host.
RUN git config --system safe.directory /workspace
ENV PREFECT_SERVER_ANALYTICS_ENABLED=false PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false
