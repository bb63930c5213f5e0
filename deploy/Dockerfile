# From the repository's root: docker build -f deploy/Dockerfile -t streamproc .
# The full image has the compiler that Arm needs, where Faust has no wheel.
FROM python:3.12-bookworm AS build
COPY . /source
RUN python -m venv /opt/streamproc && /opt/streamproc/bin/pip install --no-cache-dir /source

FROM python:3.12-slim-bookworm
COPY --from=build /opt/streamproc /opt/streamproc
RUN useradd --uid 10001 --create-home streamproc
USER 10001
WORKDIR /home/streamproc
# A volume mounted here takes this owner.
RUN mkdir -m 700 state
ENV PATH=/opt/streamproc/bin:$PATH
EXPOSE 8080
ENTRYPOINT ["streamproc"]
CMD ["--help"]
