# From the repository's root, for the targets gateway, worker-cpu and worker-cuda:
#   docker build -f deploy/Dockerfile --target gateway -t midfill-gateway .

# The engine's kernels need libcudart and libcublas, of CUDA 13 or 12.
ARG CUDA_IMAGE=nvidia/cuda:13.1.1-runtime-ubuntu24.04

# A worker whose device hangs ends itself with SIGKILL, which Linux ignores for process 1. So that one is tini.
FROM node:24-bookworm-slim AS system
RUN apt-get update && apt-get install -y --no-install-recommends tini && rm -rf /var/lib/apt/lists/*
RUN ln -s /app/dist/cli/midfill.cjs /usr/local/bin/midfill && install -d -o 1000 -g 1000 /keys /models
WORKDIR /app

FROM ${CUDA_IMAGE} AS cuda-system
COPY --from=system /usr/local/bin/node /usr/bin/tini /usr/local/bin/
# GKE mounts the driver in /usr/local/nvidia, which some of NVIDIA's images leave out of the path.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/local/cuda/lib64
RUN ln -s /app/dist/cli/midfill.cjs /usr/local/bin/midfill && install -d -o 1000 -g 1000 /models
WORKDIR /app

FROM system AS manifest
COPY package.json package-lock.json ./

FROM manifest AS all-packages
RUN npm ci --ignore-scripts

FROM all-packages AS build
COPY . .
RUN npm run build && chmod +x dist/cli/midfill.cjs \
    && mkdir out && mv dist package.json LICENSE out

FROM manifest AS gateway-packages
RUN npm uninstall --package-lock-only --ignore-scripts node-llama-cpp && npm ci --omit=dev --ignore-scripts

# The engine comes with kernels for other devices, with llama.cpp's source, and with TypeScript as a peer.
FROM all-packages AS cuda-packages
RUN npm prune --omit=dev --ignore-scripts && cd node_modules \
    && rm -rf @node-llama-cpp/*-vulkan @node-llama-cpp/*-armv7l node-llama-cpp/llama/gitRelease.bundle \
    typescript @typescript .bin

FROM cuda-packages AS cpu-packages
RUN rm -rf node_modules/@node-llama-cpp/*-cuda*

FROM cuda-system AS worker-cuda
COPY --from=cuda-packages /app/node_modules node_modules
COPY --from=build /app/out .
ENV NODE_ENV=production MIDFILL_HOST=0.0.0.0 MIDFILL_MODELS_DIR=/models MIDFILL_GPU=require
USER 1000:1000
ENTRYPOINT ["tini", "--", "/app/dist/cli/midfill.cjs"]
CMD ["worker"]

FROM system AS worker-cpu
COPY --from=cpu-packages /app/node_modules node_modules
COPY --from=build /app/out .
ENV NODE_ENV=production MIDFILL_HOST=0.0.0.0 MIDFILL_MODELS_DIR=/models MIDFILL_GPU=off
USER 1000:1000
ENTRYPOINT ["tini", "--", "/app/dist/cli/midfill.cjs"]
CMD ["worker"]

# It also runs `scaler`, `keys` and `check --url`.
FROM system AS gateway
COPY --from=gateway-packages /app/node_modules node_modules
COPY --from=build /app/out .
ENV NODE_ENV=production MIDFILL_HOST=0.0.0.0
USER 1000:1000
EXPOSE 8012
ENTRYPOINT ["tini", "--", "/app/dist/cli/midfill.cjs"]
CMD ["gateway"]
