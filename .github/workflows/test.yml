name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: rustup default stable && rustup update stable
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run

  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v5
      - run: rustup default stable && rustup update stable
      - uses: Swatinem/rust-cache@v2
      - run: scripts/test

  # With MinGW, as the installer's programs are built.
  windows:
    runs-on: windows-2025
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - run: git config --global core.autocrlf false
        shell: bash
      - uses: actions/checkout@v5
      - run: rustup default stable-x86_64-pc-windows-gnu
        shell: bash
      - uses: msys2/setup-msys2@v2
        with:
          msystem: MINGW64
          path-type: inherit
          install: mingw-w64-x86_64-gcc mingw-w64-x86_64-libsodium
      - uses: Swatinem/rust-cache@v2
      - run: SODIUM_LIB_DIR=$(cygpath --mixed /mingw64/lib) cargo test --locked
