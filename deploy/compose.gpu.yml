# Moves the worker to an NVIDIA GPU:
#   docker compose -f docker-compose.yml -f deploy/compose.gpu.yml up --wait
services:
  worker:
    build:
      target: worker-cuda
      args: [CUDA_IMAGE] # From .env, if it is there.
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]
