name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      TEST_VECTORS: ${{ github.workspace }}/vectors
      # The runner comes with Chrome, and Ubuntu's chromium is only a snap.
      CHROMIUM: google-chrome
    steps:
      # Given no repository, actions/checkout would take this one for the vectors.
      - name: Require the test vectors
        env:
          REPOSITORY: ${{ vars.TEST_VECTORS_REPOSITORY }}
        run: |
          if [ -z "$REPOSITORY" ]; then
            echo "::error::Set the variable TEST_VECTORS_REPOSITORY to the OWNER/NAME of a repository with the test vectors."
            exit 1
          fi
      - uses: actions/checkout@v4
        with: { path: proofmill, fetch-depth: 0, persist-credentials: false }
      # The published vectors are not ours to copy. This variable names a repository that has them at its root.
      - uses: actions/checkout@v4
        with: { repository: "${{ vars.TEST_VECTORS_REPOSITORY }}", path: vectors, persist-credentials: false }
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - uses: actions/setup-go@v5
        with: { go-version: stable, cache: false }
      - uses: actions/setup-node@v4
        with: { node-version: "20" }
      - uses: mamba-org/setup-micromamba@v2
        with: { init-shell: none }
      - run: proofmill/.ci/run

  other-services:
    strategy:
      fail-fast: false
      matrix: { system: [macos-15, ubuntu-24.04-arm] }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - run: make demo
      - run: .venv/bin/proofmill doctor
      - run: .venv/bin/pytest -n auto tests/conformance -m "not integration and not slow and not gpu"
        env: { CI: "" } # so that the tests of published vectors may skip

  other-clients:
    strategy:
      fail-fast: false
      matrix: { system: [macos-15, windows-2025] }
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - uses: actions/setup-go@v5
        with: { go-version: stable, cache: false }
      - run: pip install ./client/python
      - run: python -c "from proofmill import *; Client('127.0.0.1:50051').close()"
      - run: go build -C client/go .
      - run: cargo check --locked --all-features --manifest-path client/rust/Cargo.toml

  secrets:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - run: make scan-secrets

  wheel:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - run: make wheel
      - uses: actions/upload-artifact@v4
        with: { name: wheel, path: dist/*.whl }

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [checks, other-services, other-clients, secrets, wheel]
    runs-on: ubuntu-24.04
    # Give this environment required reviewers, and make it PyPI's trusted publisher. Nothing else can publish.
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with: { name: wheel, path: dist }
      - uses: pypa/gh-action-pypi-publish@release/v1
