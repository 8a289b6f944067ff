.PHONY: build lint test clean

# Node follows the link before it resolves imports, so the command works from any directory.
build:
	mkdir -p ../bin
	ln -sf ../javascript/src/cli.js ../bin/tailseal-js

lint: node_modules/.package-lock.json
	node_modules/.bin/eslint --max-warnings 0 .

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund

test:
	node --test test/*.test.js

clean:
	rm -rf node_modules ../bin/tailseal-js
