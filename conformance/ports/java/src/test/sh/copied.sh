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
