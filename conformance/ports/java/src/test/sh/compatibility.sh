#!/bin/sh
# Pins what users rely on besides the Maven artifact: the folder to copy, the calls that they
# already make, the make targets and the command.
. src/test/sh/common.sh

cp -R "$port/src/main/java/tailseal" "$port/src/test/compatibility/ExistingCaller.java" .
rm -r tailseal/cli
javac --release 17 -Xlint:all -Werror -d classes ExistingCaller.java tailseal/*.java
expect "the copied folder serves an existing caller" \
    "INTACT hi 1073741824 INTACT=0 TRUNCATED=20 ALTERED=21 UNSEALED=22 UNSUPPORTED=23" \
    "$(java -cp classes ExistingCaller)"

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
