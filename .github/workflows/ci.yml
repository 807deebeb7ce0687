name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  CARGO_INCREMENTAL: "0"
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  linux:
    name: Linters and every test, on Linux
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
      # `cargo xtask test` installs the programs that it needs with micromamba and apt-get.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Allow user namespaces, which the sandbox needs and Ubuntu restricts
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  # The end-to-end tests need Linux's shell tools, sandbox and servers, so they do not run here.
  portable:
    name: The compiler's tests and a run, on ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --locked -p alc-syntax -p alc-check -p alc-ir -p alc-emit -p alc-build
      - run: cargo build --locked --features temporal
      - run: PATH="$PWD/target/debug:$PATH" sh examples/hello/self-check.sh
      - run: target/debug/alc test stdlib/tests

  compose:
    name: The image, and a run through the compose file
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      ALC_RUN_TOKEN: ci-run
      ALC_APPROVE_TOKEN: ci-approve
    steps:
      - uses: actions/checkout@v4
      - run: docker compose up --build --wait
      - run: |
          curl --fail-with-body --max-time 120 --header "Authorization: Bearer $ALC_RUN_TOKEN" \
            --json '{"inputs": "Hello"}' http://127.0.0.1:8000/v1/agents/hello/run |
            jq --exit-status '.final_answer == "Hello"'
      - if: failure()
        run: docker compose logs
