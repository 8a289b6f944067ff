# Sourced by the test scripts, which run from the port's folder.
# Sets $port to that folder, and moves to $work, a temporary one that is removed at the end.
set -eu

port=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
cd "$work"

# Keeps the shell tools out of the user's home. Java takes its own from the account, not from HOME.
export HOME="$work/home"
mkdir "$HOME"

# The caller's options to make, such as --dry-run or --jobs, are not meant for the runs in a test.
unset MAKEFLAGS MFLAGS

# expect WHAT WANTED GOT
expect() {
    if [ "$2" = "$3" ]; then
        echo "ok: $1"
    else
        printf 'FAILED: %s\n--- wanted\n%s\n--- got\n%s\n' "$1" "$2" "$3" >&2
        exit 1
    fi
}

# code_block LANGUAGE [NUMBER]: the README's first block in that language, or the one with that number.
# The examples come from there, so that the README cannot go stale.
code_block() {
    awk -v fence="\`\`\`$1" -v wanted="${2:-1}" '
        $0 == fence { seen++; inside = 1; next }
        $0 == "```" { inside = 0 }
        inside && seen == wanted' "$port/README.md"
}
