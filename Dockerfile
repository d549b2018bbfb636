ARG BASE_IMAGE=python:3.13-slim
FROM ${BASE_IMAGE}

COPY pyproject.toml README.md LICENSE /src/
COPY pcs_emulator /src/pcs_emulator
RUN python -m pip install --no-cache-dir /src \
    && rm -r /src \
    && useradd --uid 10001 --create-home emulator

USER 10001
WORKDIR /home/emulator
# Nobody could reach loopback inside a container.
ENV PCS_EMULATOR_HOST=0.0.0.0 PCS_EMULATOR_PORT=4727
EXPOSE 4727
HEALTHCHECK --interval=5s --timeout=3s --start-period=30s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', os.environ['PCS_EMULATOR_PORT']); c.request('GET', '/_pcs/health'); assert c.getresponse().status == 200"]
ENTRYPOINT ["pcs-emulator"]
