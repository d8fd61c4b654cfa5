# A tag such as v0.3.0 makes a draft release with every installer.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUST: "1.95"

jobs:
  version:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - name: Compare the tag with Cargo.toml
        run: grep --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

  test:
    needs: version
    uses: ./.github/workflows/test.yml

  build:
    needs: version
    # The build for macOS has never run, so the others are released even if it fails.
    continue-on-error: ${{ matrix.name == 'macos' }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # An old system, since the programs need a glibc as new as the one that they are built with.
          - { name: linux-x86_64, runner: ubuntu-24.04, container: "ubuntu:22.04", command: packaging/build linux }
          - { name: linux-arm64, runner: ubuntu-24.04-arm, container: "ubuntu:22.04", command: packaging/build linux }
          - { name: windows, runner: ubuntu-24.04, command: packaging/build windows }
          - { name: macos, runner: macos-15, command: packaging/build macos }
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - name: Install git and rustup in the container
        if: matrix.container
        run: |
          apt-get update && apt-get install -y ca-certificates curl git
          curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - uses: actions/checkout@v5
      - run: rustup default "$RUST"
      - name: Take Apple's credentials, if there are any
        if: runner.os == 'macOS'
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          CERTIFICATE_PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_TEAM_ID: ${{ secrets.APPLE_TEAM_ID }}
          APPLE_APP_PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
        run: packaging/macos/import-credentials >>"$GITHUB_ENV"
      # A step that hangs then fails. At the job's own limit it would be cancelled, and stop the release.
      - run: ${{ matrix.command }}
        timeout-minutes: 300
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.name }}
          path: dist/*
          if-no-files-found: error

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: packaging/checksums
      - name: Make the draft
        run: |
          notes=""
          if ! compgen -G 'dist/*.dmg'; then
            notes="The build for macOS failed, so this release has no disk image."
            echo "::warning::$notes"
          fi
          gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes --notes "$notes"
        env:
          GH_TOKEN: ${{ github.token }}
