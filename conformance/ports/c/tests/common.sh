# Sourced by the test scripts, which run from the port's folder.
# Sets $port to that folder, and moves to $work, a temporary one that is removed at the end.
set -eu

port=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
cd "$work"

# Left unquoted where they are used, because each can hold several words.
CC=${CC:-cc}
CXX=${CXX:-c++}

# expect WHAT WANTED GOT
expect() {
    if [ "$2" != "$3" ]; then
        printf 'FAILED: %s\n--- wanted\n%s\n--- got\n%s\n' "$1" "$2" "$3" >&2
        exit 1
    fi
    echo "ok: $1"
}

# Runs a command, and shows its output only if it fails.
quietly() {
    "$@" > "$work/log" 2>&1 || {
        cat "$work/log" >&2
        echo "FAILED: $*" >&2
        exit 1
    }
}

# Runs a command, and prints its standard output and then its exit code.
outcome() {
    code=0
    "$@" || code=$?
    echo "exit $code"
}
