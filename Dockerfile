FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo install --locked --path crates/alc --features temporal --root /usr/local

FROM debian:bookworm-slim
# The versions are those of the base image's release, whose old ones Debian withdraws.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home alc \
    && install --directory --owner alc --group alc /workspace
COPY --from=build /usr/local/bin/alc /usr/local/bin/alc
COPY examples/hello /usr/share/alc/hello
USER 10001
WORKDIR /workspace

# There is no image unless it can compile an agent and run it, as its own user.
RUN ["sh", "/usr/share/alc/hello/self-check.sh"]

EXPOSE 8000
# tini reaps the processes that tools leave behind.
ENTRYPOINT ["tini", "--", "alc"]
CMD ["--help"]
