name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.x"
      - uses: actions/setup-go@v7
        with:
          go-version: stable
          cache: false
      - run: .ci/release dist
      - name: Check that the tag is the version
        run: test "$(python dist/tailseal.pyz --version)" = "tailseal ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v7
        with:
          name: tailseal-release
          path: dist/
