# The host needs only an NVIDIA driver: CUDA's compiler and runtime come as wheels.
# For a driver before 580, build with --build-arg CUDA=cuda12.
FROM python:3.12-slim AS build
ARG CUDA=cuda13
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY app app
COPY kernels kernels
RUN python -m venv /opt/clumpd \
    && /opt/clumpd/bin/pip install --no-cache-dir --constraint constraints.txt ".[${CUDA}]"

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home clumpd \
    && install --directory --owner clumpd --group clumpd /data
COPY --from=build /opt/clumpd /opt/clumpd
ENV PATH=/opt/clumpd/bin:$PATH \
    CLUMPD_HOST=0.0.0.0 \
    CLUMPD_PORT=8000 \
    CLUMPD_BACKEND=cuda \
    CLUMPD_DATA_DIR=/data \
    CUPY_CACHE_DIR=/data/kernel-cache \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001
VOLUME /data
EXPOSE 8000
# The first start compiles the kernels.
HEALTHCHECK --start-period=5m --interval=15s --timeout=5s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['CLUMPD_PORT'])); c.request('GET', '/health/ready'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["clumpd"]
CMD ["serve"]
