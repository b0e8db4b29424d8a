# The quick checks on every push, and the slow ones each week or when asked for. CONTRIBUTING.md says what each does.
name: check
on:
  push:
  pull_request:
  schedule:
    - cron: "0 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  quick:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rustfmt,clippy
      - run: .ci/quick

  slow:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    name: ${{ matrix.step }}
    strategy:
      fail-fast: false
      matrix:
        step: [luacheck, configurations, native, history, window, editors, package, web, platforms]
    runs-on: ubuntu-24.04
    # These install Debian 12's packages.
    container: rust:1.95.0-bookworm
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$PWD" && rustup component add clippy
      - run: .ci/${{ matrix.step }}
