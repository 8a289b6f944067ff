#!/bin/sh
# Tests the command's long-lived adapter.
. tests/common.sh

command=$port/../bin/tailseal-c
printf '\nHi' | "$command" seal > sealed
{
    # verify is certain after ten bytes, and leaves the rest of this input unread.
    printf '1 200010\nverify\nTAILSEAL/2%200000s' ''
    printf '1 3\nseal\n\nHi1 0\nopen\n2 0\nopen\n--stream\n0 0\n'
} > requests
expect "the adapter answers each request" "TAILSEAL-ADAPTER/1
23 12
unsupported
0 $(($(wc -c < sealed)))
$(cat sealed)
20 0
2 0
2 0
exit 0" "$(outcome "$command" adapter < requests 2> /dev/null)"

for request in '1 0' '1 0\nseal' '1 3\nseal\nHi' '1 -1\nseal\n' '0 99999999999999999999\n'; do
    expect "a bad request fails with no reply" "TAILSEAL-ADAPTER/1
exit 1" "$(printf '%b' "$request" | outcome "$command" adapter 2> /dev/null)"
done
