name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  binaries:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      NAME: alc-${{ github.ref_name }}-${{ matrix.target }}
      EXE: ${{ contains(matrix.target, 'windows') && '.exe' || '' }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo install --locked --path crates/alc --features temporal --no-track --root "$NAME"
      - name: The binary has the tag's version, and runs an agent
        run: |
          export PATH="$PWD/$NAME/bin:$PATH"
          test "$(alc --version)" = "alc ${GITHUB_REF_NAME#v}"
          sh examples/hello/self-check.sh
      - run: |
          cp LICENSE-APACHE LICENSE-MIT "$NAME"
          tar -czf "$NAME.tar.gz" "$NAME"
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - run: cargo xtask package --binary "$NAME/bin/alc$EXE" --out .
      - name: The wheel and the npm package each run their example
        run: |
          pip install ./alc-*.whl
          (cd examples/python && alc -i support.al -o support.py && python main.py)
          cd examples/typescript
          npm install --no-save typescript@5.9.3 ../../alc-*.tgz
          npx --no -- alc -i support.al -o support.ts
          npx --no -- tsc
          node main.js
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.NAME }}
          path: |
            ${{ env.NAME }}.tar.gz
            alc-*.whl
            alc-*.tgz
          if-no-files-found: error

  draft:
    needs: [ci, binaries]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: alc-*
          merge-multiple: true
      - run: sha256sum -- *.tar.gz *.whl *.tgz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*.tar.gz ./*.whl ./*.tgz SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
