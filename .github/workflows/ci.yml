name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  # The oldest that Cargo.toml allows. A newer clippy may have new lints.
  RUSTUP_TOOLCHAIN: "1.95"
  CARGO_INCREMENTAL: "0"

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rustfmt,clippy
      - uses: Swatinem/rust-cache@v2
      - run: make check
      - run: make test
      - run: make crashes

  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: lint
          condarc: "channels: [conda-forge]"
          create-args: actionlint shellcheck kubernetes-helm
      # For promtool.
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends prometheus
      - run: micromamba run -n lint make lint

  e2e:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        suite: [conformance, rsm, svc-merger, pxc, ndb, examples, install, upgrade]
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade suite builds the last release from git.
          fetch-depth: 0
      # Two builds and the engines' images do not fit beside these.
      - run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
        with:
          shared-key: e2e
      - uses: helm/kind-action@v1
        with:
          install_only: true
          version: v0.31.0
          kubectl_version: v1.34.3
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      # For the MySQL that stands in for Percona's server.
      - uses: mamba-org/setup-micromamba@v2
      - run: make e2e ONLY=${{ matrix.suite }}
