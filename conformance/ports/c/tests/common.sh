# Sourced by the test scripts, which run from the port's folder.
# Sets $port to that folder, and moves to $work, a temporary one that is removed at the end.
set -eu

port=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
cd "$work"

# The docs' commands install under HOME, so it must not be the user's.
export HOME="$work/home"
mkdir "$HOME"

# The caller's settings must not send an install anywhere but the temporary folder.
unset DESTDIR PREFIX LIBDIR MAKEFLAGS MFLAGS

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

# code_block LANGUAGE FILE [NUMBER]: the first block in that language, or the one with that number.
# The examples come from the docs, so that those cannot go stale.
code_block() {
    awk -v fence="\`\`\`$1" -v wanted="${3:-1}" '
        inside && $0 == "```" { exit }
        inside { print }
        $0 == fence && ++seen == wanted { inside = 1 }
        END { exit !inside }' "$port/$2"
}

# copy_sources FOLDER: so that a test builds nothing in the checkout, and uses nothing built there.
copy_sources() {
    mkdir -p "$1"
    (cd "$port" && cp -R Makefile CMakeLists.txt LICENSE cmake docs ./*.c ./*.h "$work/$1")
}
