#!/bin/sh
# Installs the artifact in a temporary Maven repository, and runs the docs' examples from a new
# Maven project that depends on it.
. src/test/sh/common.sh

library=$work/ports/java
repository=$work/repository

if [ "${work#* }" != "$work" ]; then
    echo "Maven splits MAVEN_OPTS at spaces, so set TMPDIR to a folder with none. It gave: $work" >&2
    exit 1
fi

# Every Maven run below gets this empty repository, so our artifact can come from nowhere else and go
# nowhere else. The price is that Maven downloads its plugins each time.
export MAVEN_OPTS="${MAVEN_OPTS:-} -Dmaven.repo.local=$repository"
# A repository named in either of these would win over that one.
export MAVEN_SKIP_RC=true
unset MAVEN_ARGS

# run_readme_commands NUMBER
run_readme_commands() {
    code_block sh "$1" | (cd "$library" && sh -e)
}

# Lists our files in the user's own repository. Java, not HOME, says where Maven would look for it.
users_copy() {
    home=$(java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *user\.home = //p')
    if [ -d "$home/.m2/repository/tailseal" ]; then
        find "$home/.m2/repository/tailseal" -type f -exec ls -l {} +
    fi
}

# Builds from a copy, so that nothing left in target/ can reach the jars or the command.
copy_sources() {
    mkdir -p "$library"
    cp -R "$port/Makefile" "$port/pom.xml" "$port/LICENSE" "$port/src" "$library"
}

package_then_install() {
    make --silent -C "$library" package
    expect "make package builds three jars" "tailseal-$version-javadoc.jar
tailseal-$version-sources.jar
tailseal-$version.jar" "$(cd "$library/target" && LC_ALL=C ls -- *.jar)"
    expect "make package installs nothing" "" "$(find "$repository" -maxdepth 1 -name tailseal)"

    mv "$library/target" first-build
    run_readme_commands 1
    for jar in first-build/*.jar; do
        expect "a second build installs the same ${jar##*/}" \
            "$(cksum < "$jar")" "$(cksum < "${artifact%/*}/${jar##*/}")"
    done
}

# expect_entry JAR PATH
expect_entry() {
    expect "${1##*/} holds $2" "$2" "$(jar --list --file "$1" "$2")"
}

check_jars() {
    expect_entry "$artifact-sources.jar" tailseal/Tailseal.java
    expect_entry "$artifact-sources.jar" META-INF/LICENSE
    expect_entry "$artifact-javadoc.jar" tailseal/tailseal/Tailseal.html
    jar --extract --file "$artifact.jar" META-INF/LICENSE
    expect "the jar holds the project's licence" "$(cat "$port/../../../LICENSE")" "$(cat META-INF/LICENSE)"
    expect "the module exports only the API and needs only java.base" "tailseal@$version
exports tailseal
requires java.base mandated
contains tailseal.cli" "$(java --module-path "$artifact.jar" --describe-module tailseal | sed '1s/ .*//')"
}

# Wraps the lines in the class comment of Tailseal in a program that prints their result.
javadoc_example() {
    echo 'import tailseal.Tailseal;'
    echo 'public class FromJavadoc { public static void main(String[] args) throws Exception {'
    sed -n '/<pre>{@code/,/<\/pre>/{ /pre>/d; s/^ \*//p; }' "$port/src/main/java/tailseal/Tailseal.java"
    echo 'System.out.print(body); } }'
}

use_from_new_project() {
    mkdir -p project/src/main/java
    code_block xml > dependency.xml
    sed '/README DEPENDENCY/r dependency.xml' "$port/src/test/consumer/pom.xml" > project/pom.xml
    code_block java > project/src/main/java/Example.java
    javadoc_example > project/src/main/java/FromJavadoc.java
    mvn --batch-mode --quiet --file project/pom.xml compile

    classes=project/target/classes
    on_class_path=$(java -cp "$classes:$artifact.jar" Example)
    expect "the example, on the class path" "$(code_block text)" "$on_class_path"
    as_module=$(java --module-path "$artifact.jar" --add-modules tailseal -cp $classes Example)
    expect "the example, on the module path" "$(code_block text)" "$as_module"
    expect "the Javadoc's example" "Do not publish." "$(java -cp "$classes:$artifact.jar" FromJavadoc)"
}

version=$(code_block xml | sed -n 's|.*<version>\(.*\)</version>|\1|p')
artifact=$repository/tailseal/tailseal/$version/tailseal-$version
before=$(users_copy)

copy_sources
package_then_install
check_jars
use_from_new_project
expect "the README's command" hello "$(run_readme_commands 2 | tail -n 1)"
expect "our artifact in ~/.m2 is as it was, or still absent" "$before" "$(users_copy)"
