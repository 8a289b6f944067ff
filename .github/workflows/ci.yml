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
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The gate compares the spec and the vectors with the base commit's.
      - uses: actions/setup-python@v5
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
      - uses: actions/upload-artifact@v4
        with:
          name: tailseal-vectors
          path: dist/*.tar.gz

  test:
    runs-on: ubuntu-latest
    timeout-minutes: 75
    strategy:
      matrix:
        python: ["3.10", "3.x"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      # The live tests need a network namespace, which Ubuntu denies to users by default.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
