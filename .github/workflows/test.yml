name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

# A newer Clippy has new lints, so the version is raised by hand.
env:
  RUST: "1.95"

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: rustup default "$RUST" && rustup component add clippy rustfmt
      - uses: Swatinem/rust-cache@v2
      # It installs MongoDB for the tests.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  # This job and the next have never passed, so they do not stop a release yet.
  macos:
    runs-on: macos-15
    continue-on-error: true
    steps:
      - uses: actions/checkout@v5
      - run: rustup default "$RUST" && rustup component add clippy rustfmt
      - uses: Swatinem/rust-cache@v2
      - run: scripts/test

  # With MinGW, as the installer's programs are built.
  windows:
    runs-on: windows-2025
    continue-on-error: true
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - run: git config --global core.autocrlf false
        shell: bash
      - uses: actions/checkout@v5
      - run: rustup default "$RUST-x86_64-pc-windows-gnu"
        shell: bash
      - uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          path-type: inherit
          install: mingw-w64-ucrt-x86_64-gcc mingw-w64-ucrt-x86_64-libsodium
      - uses: Swatinem/rust-cache@v2
      # By itself, salsabox lacks a system library that the programs link.
      - run: SODIUM_LIB_DIR=$(cygpath --mixed /ucrt64/lib) cargo test --locked --workspace --exclude salsabox
