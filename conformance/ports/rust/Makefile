.PHONY: build lint test clean

build:
	cargo build --release --locked --target-dir target
	mkdir -p ../bin
	install -m 755 target/release/tailseal ../bin/tailseal-rust

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings

test:
	cargo test --locked

clean:
	rm -rf target ../bin/tailseal-rust
