.PHONY: build doc lint test package-test clean

build:
	cargo build --release --locked --target-dir target
	mkdir -p ../bin
	install -m 755 target/release/tailseal ../bin/tailseal-rust

doc:
	RUSTDOCFLAGS='-D warnings' cargo doc --locked --no-deps --lib

lint: doc
	cargo fmt --check
	rustfmt --check --edition 2021 package-test/consumer.rs
	cargo clippy --locked --all-targets -- -D warnings

# The ignored tests are those that need the repository's vectors.
test:
	cargo test --locked -- --include-ignored

package-test:
	sh package-test/run.sh

clean:
	rm -rf target ../bin/tailseal-rust
