# Builds bin/tailseal-{js,go,rust,c,java}. Each port's own Makefile has build, lint, test,
# package-test and clean.
PORTS := javascript go rust c java

.PHONY: build lint test package-test clean $(PORTS)

build: $(PORTS)

$(PORTS):
	$(MAKE) -C $@ build

lint test package-test clean:
	set -e; for port in $(PORTS); do $(MAKE) -C $$port $@; done
