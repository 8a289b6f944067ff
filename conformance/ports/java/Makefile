LAUNCHER := ../bin/tailseal-java
SOURCES := $(wildcard src/main/java/tailseal/*.java src/main/java/tailseal/cli/*.java)
JAVAC := javac --release 17 -encoding UTF-8
MVN := mvn --batch-mode --quiet

.PHONY: build package install lint test package-test clean

build: $(LAUNCHER)

# Inline string concatenation and an uncompressed jar both shorten start-up.
$(LAUNCHER): $(SOURCES) src/main/sh/launcher.sh Makefile
	rm -rf target/launcher
	mkdir -p target/launcher $(@D)
	$(JAVAC) -XDstringConcat=inline -d target/launcher/classes $(SOURCES)
	jar --create --no-compress --file target/launcher/tailseal.jar --main-class tailseal.cli.Main \
		-C target/launcher/classes .
	cat src/main/sh/launcher.sh target/launcher/tailseal.jar > target/launcher/command
	chmod +x target/launcher/command
	mv target/launcher/command $@

# Both make the jar, the sources jar and the Javadoc jar. Testing is left to `make test`.
package install:
	$(MVN) -Dmaven.test.skip=true $@

lint:
	$(JAVAC) -Xlint:all -Werror -d target/lint $(SOURCES)
	$(MVN) checkstyle:check

test: $(LAUNCHER)
	$(MVN) test
	sh src/test/sh/copied.sh

package-test:
	sh src/test/sh/package.sh

clean:
	rm -rf target $(LAUNCHER)
