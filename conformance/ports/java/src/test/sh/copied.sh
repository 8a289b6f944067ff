#!/bin/sh
# Tests the ways to use the port without Maven: the folder to copy, the make targets and the command.
. src/test/sh/common.sh

cp -R "$port/src/main/java/tailseal" .
rm -r tailseal/cli
code_block java > Example.java
javac --release 17 -d classes Example.java tailseal/*.java
expect "the copied folder serves the README's example" "$(code_block text)" "$(java -cp classes Example)"

# plan TARGET...: what make would run. An unknown target fails.
plan() {
    make -C "$port" --dry-run --always-make "$@"
}
plan build lint test clean > /dev/null
expect "make build needs no Maven" "" "$(plan build | grep '^mvn' || true)"

# run ARGUMENT...: the command's standard output, and then its exit code.
run() {
    code=0
    "$port/../bin/tailseal-java" "$@" 2> /dev/null || code=$?
    echo "exit $code"
}
echo hello | "$port/../bin/tailseal-java" seal > sealed
expect "seal, then open" "hello
exit 0" "$(run open < sealed)"
expect "verify reports a cut by its exit code" "exit 20" "$(head -n 3 sealed | run verify)"
expect "wrong usage" "exit 2" "$(run)"

# The first request leaves input unread, which must not be taken for the second.
{ printf '1 100010\nverify\nTAILSEAL/9%0100000d' 0; printf '1 6\nseal\nhello\n0 0\n1 3\nopen\nHi.'; } > requests
expect "the adapter answers each request as the command would" "TAILSEAL-ADAPTER/1
23 0
0 $(($(wc -c < sealed)))
$(cat sealed)
2 0
22 0
exit 0" "$(run adapter < requests)"
for request in '1 3' '1 3\nseal\nHi' 'seal\n'; do
    expect "the adapter fails on a cut or malformed request" "TAILSEAL-ADAPTER/1
exit 1" "$(printf '%b' "$request" | run adapter)"
done
