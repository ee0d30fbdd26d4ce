# From the repository's root:
#   docker build -f deploy/Dockerfile --target cpu  -t proofmill:cpu .
#   docker build -f deploy/Dockerfile --target cuda -t proofmill:cuda .

ARG UV_VERSION=0.13.15

FROM ghcr.io/astral-sh/uv:${UV_VERSION} AS uv

FROM ubuntu:24.04 AS build-cpu
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates python3
COPY --from=uv /uv /usr/local/bin/
COPY . /source
RUN UV_PROJECT_ENVIRONMENT=/opt/proofmill uv sync --project /source --frozen --no-editable --no-default-groups \
    --compile-bytecode --python python3

# As `make cuda` does it. For a driver of CUDA 12, build with CUDA=12 and NVRTC=nvrtc-12.
FROM build-cpu AS build-cuda
ARG CUDA=13
ARG NVRTC=nvrtc
RUN apt-get install --yes --no-install-recommends g++ python3-dev
RUN UV_PROJECT_ENVIRONMENT=/opt/proofmill uv sync --project /source --frozen --no-editable --no-default-groups \
    --compile-bytecode --python python3 --extra ${NVRTC} --extra opencl \
    && uv venv --seed --python python3 /build \
    && /build/bin/python /source/deploy/build_pycuda.py ${CUDA} /wheels \
    && uv pip install --compile-bytecode --python /opt/proofmill/bin/python /wheels/*.whl

# Kernels are compiled at run time, and every backend runs some of them on the host, so a C compiler stays.
FROM ubuntu:24.04 AS runtime
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates gcc libc6-dev python3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home proofmill \
    && install -d -o proofmill -g proofmill /data /cache /credentials /passwords
ENV PATH=/opt/proofmill/bin:$PATH XDG_DATA_HOME=/data XDG_CACHE_HOME=/cache
WORKDIR /data
# The call port, gRPC, and the first worker's transfer port. Each further worker takes the next.
EXPOSE 50050 50051 50052
ENTRYPOINT ["proofmill"]
CMD ["serve", "--listen", "0.0.0.0:50051", "--call-port", "50050", "--transfer-listen", "0.0.0.0:50052"]

FROM runtime AS cuda
RUN mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility LD_LIBRARY_PATH=/usr/local/nvidia/lib64
# The driver caches compiled OpenCL programs, by default in a home directory that this user lacks.
ENV CUDA_CACHE_PATH=/cache/nvidia
COPY --from=build-cuda /opt/proofmill /opt/proofmill
USER 10001:10001

FROM runtime AS cpu
COPY --from=build-cpu /opt/proofmill /opt/proofmill
USER 10001:10001
