# Sourced by conformance/run and tests/run, with $root set. `ensure_venv EXTRA_PACKAGE...` makes .venv
# on first use, and again whenever pyproject.toml or the checkout's place has changed.
ensure_venv() {
    venv=$root/.venv
    stamp=$venv/installed-$(printf '%s' "$root $*" | cat - "$root/pyproject.toml" | cksum | tr ' ' -)
    if [ ! -e "$stamp" ]; then
        python=${PYTHON:-$(command -v python3 || command -v python || true)}
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null || {
            echo "Tailseal needs Python 3.10 or later. Put it on PATH, or name it in \$PYTHON." >&2
            exit 2
        }
        echo "Setting up $venv ..." >&2
        "$python" -m venv "$venv" >&2 || exit 2
    fi
    bin=$venv/bin
    [ -d "$bin" ] || bin=$venv/Scripts
    if [ ! -e "$stamp" ]; then
        (cd "$root" && "$bin/python" -m pip install --quiet --editable '.[conformance]' "$@" >&2) || exit 2
        # Relative paths, since Python cannot start in the C locale if these hold an accent.
        "$bin/python" -c 'import os, pathlib, sys, sysconfig
site = sysconfig.get_path("purelib")
for file in pathlib.Path(site).glob("*tailseal*.pth"):
    file.write_text("".join(os.path.relpath(path, site) + "\n" for path in sys.argv[1:]))
' "$root/reference" "$root/conformance"
        "$bin/python" -m compileall -q "$root/reference" >&2
        : >"$stamp"
    fi
}
