# From the project's root: docker build --file deploy/Dockerfile --tag swaywatch .
FROM python:3.11-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends tini \
 && rm -rf /var/lib/apt/lists/*

COPY . /tmp/source
RUN pip install --no-cache-dir --constraint /tmp/source/constraints.txt /tmp/source \
 && rm -rf /tmp/source \
 && useradd --uid 10001 --create-home swaywatch \
 && install --directory --owner swaywatch --mode 700 /var/lib/swaywatch

USER 10001
ENV SWAYWATCH_STATE=/var/lib/swaywatch \
    SWAYWATCH_LISTEN=0.0.0.0:9464 \
    NUMBA_CACHE_DIR=/home/swaywatch/kernels
# Compiles the kernels once, instead of in every container.
RUN swaywatch demo >/dev/null

VOLUME /var/lib/swaywatch
EXPOSE 9464
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/healthz')"]
# Status 3, fenced, becomes 0: a daemon that was restarted would fence its successor in turn.
ENTRYPOINT ["tini", "-e", "3", "--", "swaywatch"]
CMD ["run"]
