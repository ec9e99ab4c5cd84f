# Installs what the tests and the linters need, unless it is there. Sourced from the project's root.

# system_package COMMAND PACKAGE
system_package() {
    command -v "$1" >/dev/null && return
    echo "installing $2" >&2
    if command -v apt-get >/dev/null; then
        local as_root=
        [ "$(id -u)" = 0 ] || as_root=sudo
        $as_root apt-get update -qq
        $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2" >/dev/null
    elif command -v brew >/dev/null; then
        brew install "$2"
    else
        echo "error: the tests need \`$1\`; install $2 and run them again" >&2
        exit 1
    fi
}

system_package ffprobe ffmpeg
system_package bwrap bubblewrap
system_package chromium chromium
system_package tesseract tesseract-ocr
system_package git git
system_package python3 python3
python3 -c 'import ensurepip' 2>/dev/null || system_package python3-venv python3-venv

target=${CARGO_TARGET_DIR:-$PWD/target}

# python_environment FOLDER REQUIREMENTS
python_environment() {
    cmp -s "$2" "$1/requirements.txt" && return
    python3 -m venv --clear "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$2"
    cp "$2" "$1/requirements.txt"
}

venv=$target/venv
python_environment "$venv" tests/requirements.txt
# OpenEnv needs an older `mcp`, which thus gets tested too.
openenv_venv=$target/venv-openenv
python_environment "$openenv_venv" tests/python/openenv_clients/requirements.txt

# The WebAssembly target comes from rustup or, where that fails, from conda-forge's latest toolchain,
# which is older than the project asks for.
wasm_target=wasm32-unknown-unknown
wasm_rustc=rustc
has_wasm_target() { [ -d "$("$wasm_rustc" --print target-libdir --target $wasm_target 2>/dev/null)" ]; }
if ! has_wasm_target; then
    wasm_rustc=$target/wasm-toolchain/bin/rustc
    if ! has_wasm_target; then
        if rustup target add $wasm_target; then
            wasm_rustc=rustc
        elif command -v micromamba >/dev/null; then
            micromamba create --quiet --yes --prefix "$target/wasm-toolchain" --channel conda-forge \
                rust=1.96.0 "rust-std-$wasm_target=1.96.0"
        else
            echo "error: the tests need Rust's $wasm_target target; install rustup or micromamba" >&2
            exit 1
        fi
    fi
fi
