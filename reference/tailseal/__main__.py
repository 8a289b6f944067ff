import sys

from tailseal.cli import main

sys.exit(main())
