# Sourced by .ci/run, since it can add to PATH. It needs apt-get only if something is missing.

has() { command -v "$1" >/dev/null; }

# Usage: at_least WANTED COMMAND..., where the command prints a version.
at_least() {
    local wanted=$1 found
    shift
    found=$("$@" 2>/dev/null | grep -oE '[0-9]+\.[0-9]+' | sed -n 1p) || return 1
    printf '%s\n' "$wanted" "$found" | sort --version-sort --check=quiet
}

from_apt() {
    local as_root=sudo
    [ "$(id -u)" != 0 ] || as_root=
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

node_is_ready() { at_least 22.0 node --version && has npm; }
go_is_ready() { at_least 1.21 go version && has gofmt; }
rust_is_ready() {
    at_least 1.78 cargo --version && cargo clippy --version >/dev/null 2>&1 &&
        cargo fmt --version >/dev/null 2>&1
}

# Usage: toolchain NAME CONDA_PACKAGE APT_PACKAGE...
# A distribution's own compilers are often too old, so conda-forge's come first where they can.
toolchain() {
    local name=$1 conda_package=$2 place=${XDG_CACHE_HOME:-$HOME/.cache}/tailseal-ci/$1
    shift 2
    "${name}_is_ready" && return
    if has micromamba; then
        [ -d "$place/bin" ] || micromamba create -q -y -p "$place" -c conda-forge "$conda_package"
        export PATH=$place/bin:$PATH
    else
        from_apt "$@"
    fi
    hash -r
    "${name}_is_ready" || {
        echo "The $name that was installed is too old. Install a newer one, or micromamba." >&2
        exit 2
    }
}

missing=()
for program in clang-tidy cmake faketime fish g++ groff jq make openssl pkg-config tmux zsh; do
    has "$program" || missing+=("$program")
done
has ssh-keygen || missing+=(openssh-client)
has ps || missing+=(procps)
has ip || [ -x /usr/sbin/ip ] || missing+=(iproute2)
has cc || missing+=(gcc)
has javac || missing+=(default-jdk-headless)
has mvn || missing+=(maven)
has chromium || has google-chrome || missing+=(chromium)
has firefox-esr || has firefox || missing+=(firefox-esr)
has wineserver || missing+=(wine wine64)
[ -e /usr/include/openssl/evp.h ] || missing+=(libssl-dev)
[ ${#missing[@]} = 0 ] || from_apt "${missing[@]}"

if has rustup && ! rust_is_ready; then
    rustup component add clippy rustfmt || true # If that is not enough, the last line sees to it.
fi
toolchain node 'nodejs>=22,<23' nodejs npm
toolchain go 'go-nocgo>=1.21' golang-go
toolchain rust 'rust>=1.78' cargo rust-clippy rustfmt

actionlint_is_ready() { has actionlint; }
toolchain actionlint actionlint actionlint

# Debian's nats-server is too old for a pool, so the makers' source is built.
nats_version=2.15.3
if ! at_least "${nats_version%.*}" nats-server --version; then
    nats_bin=${XDG_CACHE_HOME:-$HOME/.cache}/tailseal-ci/nats-$nats_version/bin
    [ -x "$nats_bin/nats-server" ] ||
        GOTOOLCHAIN=auto GOBIN=$nats_bin go install "github.com/nats-io/nats-server/v2@v$nats_version"
    export PATH=$nats_bin:$PATH
fi
