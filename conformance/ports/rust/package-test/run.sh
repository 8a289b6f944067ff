#!/bin/sh
# Packages the crate, and uses it outside the checkout as the README tells a user to.
set -eu

cd "$(dirname "$0")/.."
crate=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM

# Cargo and rustup keep their real homes, so that toolchains, mirrors and downloads are found.
export CARGO_HOME="${CARGO_HOME:-$HOME/.cargo}" RUSTUP_HOME="${RUSTUP_HOME:-$HOME/.rustup}"
export HOME="$scratch/home" CARGO_TARGET_DIR="$scratch/target"
consumer=$scratch/consumer
unpacked=$consumer/vendor/tailseal
mkdir -p "$HOME" "$consumer/src" "$unpacked"

echo '== Package and unpack'
# A change should be testable before it is committed. The steps below do more than Cargo's check.
cargo package --locked --allow-dirty --no-verify
tar -xzf "$CARGO_TARGET_DIR"/package/tailseal-*.crate -C "$unpacked" --strip-components 1
cmp LICENSE "$unpacked/LICENSE"

echo '== Build and run a consumer'
cd "$consumer"
cp "$crate/package-test/consumer.rs" src/main.rs
# It has no lock file, so it gets the newest dependencies, as a new user does.
{
    printf '[package]\nname = "consumer"\nversion = "0.0.0"\nedition = "2021"\n\n'
    sed -n '/^```toml$/,/^```$/p' "$unpacked/README.md" | grep -v '^```'
} > Cargo.toml
cargo run --quiet

echo "== Run the package's own tests"
cd "$unpacked"
cargo test --locked --quiet
