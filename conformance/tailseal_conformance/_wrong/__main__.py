import sys

from tailseal_conformance._wrong import WRONG

exit_code, output = WRONG[sys.argv[1]].play(sys.argv[2], sys.stdin.buffer.read())
sys.stdout.buffer.write(output)
sys.exit(exit_code)
