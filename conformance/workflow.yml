# Copy this to .github/workflows/tailseal.yml in your implementation's repository. Set the repository
# variable TAILSEAL_GIT_URL to where you cloned Tailseal from, and edit the two marked lines.
name: Tailseal conformance

on: [push, pull_request]

permissions:
  contents: read

jobs:
  conformance:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.x"
      - run: pip install "tailseal[conformance] @ git+$TAILSEAL_GIT_URL@$TAILSEAL_COMMIT"
        env:
          TAILSEAL_GIT_URL: ${{ vars.TAILSEAL_GIT_URL }}
          # A later commit can have more vectors. Move this when you are ready for them.
          TAILSEAL_COMMIT: "fee83f2212582cda04371ef7a858c0a0f2ce93fd"
      - run: make # Edit: build your implementation.
      - run: >-
          tailseal-conformance run --role all --deep
          --markdown summary.md --html report.html -- $IMPLEMENTATION
        env:
          IMPLEMENTATION: ./tailseal-mine {role} # Edit: your command.
      - if: always() && hashFiles('summary.md') != ''
        run: cat summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: tailseal-report
          path: report.html
