#!/bin/sh
# Runs the shell commands of the README and docs/install.md as they are written, in their order.
. tests/common.sh

# run_block FILE NUMBER: in this shell, because a block can export what a later one needs.
run_block() {
    code_block sh "$1" "$2" > "$work/block.sh"
    . "$work/block.sh" > "$work/output"
}

installed_files() {
    # CMake names one of its files after the build type, which only one of the two ways sets.
    (cd "$HOME/.local" && find . ! -type d ! -name 'tailseal-targets-*.cmake' | sort)
}

copy_sources ports/c
cd ports/c
code_block c README.md > example.c
printed=$(code_block text README.md)

run_block README.md 1
run_block README.md 2
expect "the README's install and first program" "$printed" "$(cat "$work/output")"

run_block README.md 3
expect "the README's command" hello "$(tail -n 1 "$work/output")"

installed_by_make=$(installed_files)
rm -r "$work/home/.local" example
run_block docs/install.md 1
expect "CMake alone installs the same files" "$installed_by_make" "$(installed_files)"

run_block docs/install.md 2
rm -r "$work/home/.local"
expect "the static program runs with the library gone" "$printed" "$(./example)"
