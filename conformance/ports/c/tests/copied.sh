#!/bin/sh
# Tests the ways to use the port without installing it: the three files to copy, the make
# targets and the command.
. tests/common.sh

cp "$port/tailseal.h" "$port/tailseal.c" "$port/buffer.h" .
code_block c README.md > example.c
$CC ${CPPFLAGS:-} -std=c11 -Wall -Wextra -Wpedantic -Werror -I. example.c tailseal.c \
    ${LDFLAGS:-} -lcrypto -o copied
expect "three copied files are enough" "$(code_block text README.md)" "$(./copied)"

# Only the plan is checked, because lint and fuzz need tools that this test does not.
for target in build sanitized lint test fuzz clean; do
    plan=$(make -C "$port" --dry-run --always-make $target)
    expect "make $target needs no CMake" "" "$(echo "$plan" | grep '^cmake' || true)"
done

command=$port/../bin/tailseal-c
echo hello | "$command" seal > sealed
expect "seal, then open" "hello
exit 0" "$(outcome "$command" open < sealed)"
expect "verify prints the verdict" "intact
exit 0" "$(outcome "$command" verify < sealed)"
expect "open releases nothing of a cut message" "exit 20" \
    "$(head -n 3 sealed | outcome "$command" open 2> /dev/null)"
expect "wrong usage" "exit 2" "$(outcome "$command" 2> /dev/null)"
