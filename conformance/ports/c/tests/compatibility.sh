#!/bin/sh
# Pins what users rely on besides the installed library: the three files to copy, the make
# targets and the command.
. tests/common.sh

cp "$port/tailseal.h" "$port/tailseal.c" "$port/buffer.h" "$port/tests/released_api.c" .
$CC ${CPPFLAGS:-} -std=c11 -Wall -Wextra -Wpedantic -Werror released_api.c tailseal.c \
    ${LDFLAGS:-} -lcrypto -o copied
expect "three copied files are enough" "intact hello" "$(./copied)"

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
