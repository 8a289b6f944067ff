.PHONY: build lint test package-test page page-check page-test clean

TOOLS = node_modules/.package-lock.json
PAGE = ../../../docs/tailseal.html

# npm and the browser write under HOME, so tests get one of their own.
NODE_TEST = home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && HOME=$$home node --test

# Node follows the link before it resolves imports, so the command works from any directory.
build:
	mkdir -p ../bin
	ln -sf ../javascript/src/cli.js ../bin/tailseal-js

lint: $(TOOLS) page-check
	node_modules/.bin/eslint --max-warnings 0 .
	node_modules/.bin/tsc

$(TOOLS): package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund

test: export TAILSEAL_VECTORS = ../../../vectors
test:
	$(NODE_TEST) test/*.test.js examples/*.test.js

package-test: $(TOOLS)
	$(NODE_TEST) test/package/*.test.js

page: $(TOOLS)
	node page/build.js $(PAGE)

page-check: $(TOOLS)
	node page/build.js --check $(PAGE)

page-test: page-check
	$(NODE_TEST) --test-concurrency=1 page/test/*.test.js

clean:
	rm -rf node_modules ../bin/tailseal-js tailseal-js-*.tgz
