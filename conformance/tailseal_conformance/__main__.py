import sys

from tailseal_conformance.cli import main

sys.exit(main())
