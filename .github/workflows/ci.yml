name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # The gate compares the spec and the vectors with the base commit's.
      - uses: actions/setup-python@v7
        with:
          python-version: "3.10"
      - run: tests/run -e gate
        env:
          GATE_BASE: ${{ github.event.pull_request.base.sha || (github.event.created && 'HEAD') || github.event.before }}
          GATE_OPTIONS: --markdown gate.md
      - name: Post what changed, for the reviewer
        if: always() && hashFiles('gate.md') != ''
        run: cat gate.md >> "$GITHUB_STEP_SUMMARY"
      - run: .venv/bin/tailseal-conformance export -o dist
      - uses: actions/upload-artifact@v7
        with:
          name: tailseal-vectors
          path: dist/*.tar.gz

  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      matrix:
        python: ["3.10", "3.x"]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v7
        with:
          node-version: 22
      - uses: actions/setup-go@v7
        with:
          go-version: stable
          cache: false
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: 17
      - uses: mamba-org/setup-micromamba@v3
      # The live tests need a network namespace, which Ubuntu denies to users by default.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  windows:
    runs-on: windows-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.x"
      - uses: actions/setup-go@v7
        with:
          go-version: stable
          cache: false
      - run: pip install --editable ".[conformance]" build pytest pytest-xdist
      - run: python .ci/release.py "$env:RUNNER_TEMP/release"
      - run: python -m pytest --numprocesses auto -m "not slow" tests/windows tests/reference/cli
        env:
          RELEASE: ${{ runner.temp }}/release
          CI: "" # So that a test whose program is missing is skipped.

  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.x"
      - run: conformance/run --suite all
      - run: tests/run -e py -- tests/reference/cli tests/reference/handoff
        env:
          CI: "" # So that a test whose program is missing is skipped.
