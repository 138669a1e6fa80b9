# From the repository's root: docker build -f deploy/Dockerfile -t seawindow .
FROM python:3.11-slim

COPY deploy/constraints.txt pyproject.toml README.md LICENSE /src/
COPY flows /src/flows
COPY ops_core /src/ops_core
COPY templates /src/templates
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src[dask]" \
    && rm -r /src \
    && useradd --uid 1000 --create-home seawindow \
    && install -d -o seawindow /site \
    && install -d -m 1777 /prefect

# /prefect is open to any user id, so that the container can run as the owner of the mounted folder.
ENV PREFECT_HOME=/prefect/home \
    PREFECT_SERVER_UI_STATIC_DIRECTORY=/tmp/ui \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    DO_NOT_TRACK=1 \
    HOME=/tmp
USER seawindow
WORKDIR /site
CMD ["seawindow", "serve"]
