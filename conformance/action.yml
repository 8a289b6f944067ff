# Scores an implementation. The suite is that of the commit at which the workflow uses this action.
name: Tailseal conformance
description: Score an implementation of Tailseal, and put the result in the job's summary.

inputs:
  command:
    description: >
      The implementation, such as `./tailseal-mine {role}`. Put a word with spaces or backslashes in single quotes.
      No shell runs it, so put a pipe, a variable or a comment in a script.
    required: true
  options:
    description: Options of `tailseal-conformance run`, such as `--role all --deep`.
    default: ""
  report:
    description: The HTML report to write.
    default: tailseal-report.html

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.x"
        update-environment: false
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        COMMAND: ${{ inputs.command }}
        OPTIONS: ${{ inputs.options }}
        REPORT: ${{ inputs.report }}
      run: |
        own=$(mktemp -d)
        "$PYTHON" -m venv "$own"
        bin=$own/bin
        [ -d "$bin" ] || bin=$own/Scripts
        (cd "$GITHUB_ACTION_PATH/.." && "$bin/python" -m pip install --quiet '.[conformance]')
        code=0
        "$bin/python" -I -c '
        import os, re, shlex, sys
        from tailseal_conformance.cli import main
        continued = re.compile(r"\\\n|(?<= )\\(?= )")  # YAML may have folded the line end into a space.
        try:
            options, command = (shlex.split(continued.sub("", os.environ[name])) for name in ("OPTIONS", "COMMAND"))
        except ValueError as error:
            print(f"The options or the command cannot be split into words: {error}", file=sys.stderr)
            sys.exit(2)
        sys.exit(main(["run", *sys.argv[1:], *options, "--", *command]))
        ' --markdown "$own/summary.md" --html "$REPORT" || code=$?
        [ ! -f "$own/summary.md" ] || cat "$own/summary.md" >>"$GITHUB_STEP_SUMMARY"
        exit "$code"
