"""Run one wrong implementation as a command: launch.py SUITE FAULT ROLE [ARGUMENT...]

The fault `none` gives the right implementation that the others vary. To score one:

    tailseal-conformance run --suite parts --role join -- python launch.py parts FAULT '{role}'
"""

import sys
import traceback
from importlib import import_module
from pathlib import Path

NO_FAULT = "none"
# The runner keeps only the end of standard error, so this comes after the traceback.
CRASHED = "the wrong implementation crashed"


def main(suite, name, *arguments):
    # In place of this folder, whose mailbox.py would hide the standard library's.
    sys.path[0] = str(Path(__file__).resolve().parents[2])
    module = import_module(f"conformance.wrong_profiles.{suite}")
    return module.run(None if name == NO_FAULT else module.FAULTS[name], list(arguments))


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except Exception:
        traceback.print_exc()
        print(CRASHED, file=sys.stderr)
        sys.exit(70)  # No vector wants this code, whereas some want Python's own 1.
