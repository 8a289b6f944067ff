import sys

from tailseal_conformance.cli import main

if __name__ == "__main__":  # A worker process imports this file again.
    sys.exit(main())
