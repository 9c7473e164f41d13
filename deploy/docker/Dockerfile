# From the root of a checkout:
#   docker build -f deploy/docker/Dockerfile -t coppice .
# With `--build-context package=build-packages/dist`, it takes the .deb there and compiles nothing.
ARG BASE=debian:bookworm-slim

FROM $BASE AS build
WORKDIR /source
COPY . .
RUN ./dev build && deploy/package deb

FROM scratch AS package
COPY --from=build /source/build-packages/dist/ /

FROM $BASE
COPY --from=package /*.deb /tmp/
# The package makes tokens for its systemd units. An image must hold none.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/*.deb tini \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* /etc/coppice /var/lib/coppice \
    && useradd --uid 10001 --user-group --home-dir /data searcher \
    && install -d -o searcher -g searcher /data
COPY deploy/docker/register-tokens /usr/local/bin/coppice-register-tokens

# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /data
# Docker's defaults forbid the user namespaces that bubblewrap needs.
ENV COPPICE_SANDBOX=landlock
EXPOSE 7411 7412
ENTRYPOINT ["tini", "--", "coppice"]
CMD ["--help"]
