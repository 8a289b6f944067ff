import sys

from tailseal_conformance._wrong import with_faults

exit_code, output = with_faults(sys.argv[1].split("+")).play(sys.argv[2], sys.stdin.buffer.read())
sys.stdout.buffer.write(output)
sys.exit(exit_code)
