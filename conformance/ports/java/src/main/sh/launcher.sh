#!/bin/sh
# The build appends the jar to this script, so the one file runs from anywhere.

# With stdin closed, the JVM would open one of its own files as descriptor 0 and judge that.
if ! { true 3<&0; } 2>/dev/null; then
    echo 'tailseal-java: cannot read standard input: it is closed' >&2
    exit 1
fi

# The heap fits a body of 1 GiB; untouched pages cost nothing. JVM warnings must stay out of stdout.
# TieredStopAtLevel=1 is left out on purpose: only the optimising compiler has the SHA-256 intrinsic.
exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -XX:+UseSerialGC -XX:-UsePerfData -Xms1100m -Xmx1100m -Xmn8m \
    -XX:+DisplayVMOutputToStderr -Xlog:disable -Xlog:all=warning:stderr -jar "$0" "$@"
