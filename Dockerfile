# docs/install.md says how to run it.
FROM debian:bookworm-slim AS build
COPY . /source
RUN /source/packaging/build

FROM debian:bookworm-slim
COPY --from=build /source/build/packages/vitrine_*.deb /tmp/
# A slim image drops /usr/share/doc, where the notices of third parties are.
RUN apt-get update && apt-get install -y --no-install-recommends \
        -o 'Dpkg::Options::=--path-include=/usr/share/doc/vitrine/*' \
        /tmp/vitrine_*.deb ca-certificates tini \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && useradd --system vitrine && install -d -o vitrine -m 700 /store
USER vitrine
ENV VITRINE_HOME=/store
VOLUME /store
# As process 1, vitrine would ignore Ctrl-C and `docker stop`. tini writes nothing to stdout.
ENTRYPOINT ["tini", "--", "vitrine"]
CMD ["mcp"]
