# Builds and tests cartwheel on each system. A tag such as v1.2.0 also drafts a release with the binaries.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # In Debian 12, as a Linux binary needs the glibc that it was built with, or a later one.
          - { name: linux-x86_64, runner: ubuntu-24.04, container: "rust:1.95.0-bookworm" }
          - { name: linux-aarch64, runner: ubuntu-24.04-arm, container: "rust:1.95.0-bookworm" }
          - { name: macos-aarch64, runner: macos-latest }
          - { name: macos-x86_64, runner: macos-15-intel }
          - { name: windows-x86_64, runner: windows-latest }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    env:
      NAME: cartwheel-${{ matrix.name }}
      # So that a game needs no Visual C++ runtime beside it.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -Ctarget-feature=+crt-static
      RUSTUP_TOOLCHAIN: 1.95.0
      # What `cartwheel new` puts into a game's workflow.
      CARTWHEEL_GIT: ${{ github.server_url }}/${{ github.repository }}
      CARTWHEEL_REV: ${{ github.sha }}
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --locked
      - run: cargo install --locked --path . --root installed
      - name: Check the frames of the binary that is shipped
        run: installed/bin/cartwheel test tests/carts src/templates/game/tests tests/released/game
      - name: Pack
        run: |
          mkdir archives
          cp LICENSE installed/bin
          installed/bin/cartwheel --licenses >installed/notices.txt
          mv installed/notices.txt installed/bin
          cd installed/bin
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "../../archives/$NAME.zip" ./*
          else
            tar -czf "../../archives/$NAME.tar.gz" -- *
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.name }}
          path: archives

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum cartwheel-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes cartwheel-* SHA256SUMS
