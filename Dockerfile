# docs/install.md says how to run it.
FROM debian:bookworm-slim AS build
COPY . /source
RUN /source/packaging/build

FROM debian:bookworm-slim
COPY --from=build /source/build/packages/vitrine_*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/vitrine_*.deb ca-certificates \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && useradd --system vitrine && install -d -o vitrine -m 700 /store
USER vitrine
ENV VITRINE_HOME=/store
VOLUME /store
# No shell and no script, so only vitrine writes to stdout.
ENTRYPOINT ["vitrine"]
CMD ["mcp"]
