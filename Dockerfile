# Targets: cpu (the default) and cuda serve, and train makes bundles.

FROM python:3.11-slim AS builder
RUN pip install --no-cache-dir uv==0.14.0 && uv venv /opt/venv
# Bytecode is compiled now because the root is read-only later.
ENV VIRTUAL_ENV=/opt/venv UV_COMPILE_BYTECODE=1 \
    UV_CONSTRAINT=constraints.txt UV_BUILD_CONSTRAINT=constraints.txt
WORKDIR /src
COPY pyproject.toml constraints.txt ./

# The libraries and the project are separate layers, so that a new release pushes megabytes.
FROM builder AS cpu-libraries
RUN uv pip install --requirements pyproject.toml

# onnxruntime-gpu's own extras choose CUDA and cuDNN, so no base image has to match them.
FROM builder AS cuda-libraries
RUN uv pip install --requirements pyproject.toml --extra gpu

FROM builder AS train-libraries
RUN uv pip install --requirements pyproject.toml --extra train --extra parquet

FROM builder AS project
COPY . .
RUN uv pip install --no-deps .

FROM python:3.11-slim AS runtime
# torch asks for the user's name, and this id has none in /etc/passwd.
ENV PATH=/opt/venv/bin:$PATH HOME=/tmp USER=reviewlens
USER 10001:10001
WORKDIR /tmp
ENTRYPOINT ["reviewlens"]

FROM runtime AS gpu-runtime
# Some clusters mount the driver here and leave it to the image to find.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64 NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM gpu-runtime AS train
COPY --from=train-libraries /opt/venv /opt/venv
COPY --from=project /opt/venv /opt/venv
CMD ["train", "--help"]

FROM gpu-runtime AS cuda
COPY --from=cuda-libraries /opt/venv /opt/venv
COPY --from=project /opt/venv /opt/venv
ENV REVIEWLENS_DEVICE=cuda
CMD ["serve"]

FROM runtime AS cpu
COPY --from=cpu-libraries /opt/venv /opt/venv
COPY --from=project /opt/venv /opt/venv
CMD ["serve"]
