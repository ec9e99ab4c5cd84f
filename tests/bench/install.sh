#!/usr/bin/env bash
# Installs sealab from its packages and from git, and uses each outside the checkout. Any arguments
# go to `cargo install`; `--debug` saves no time, as it slows the study.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=$root/target/install

use() (
    export PATH=$1/bin:$PATH SEALAB_HOME=$1/home
    cd "$1"
    sealab run | grep verified
    sealab study perception_tax --out tax --lock
    sealab study perception_tax --out tax --shard 1/60
    sealab plugin new scientist mine
    sealab run projectile --sensor noisy_oracle --scientist ./mine | grep verified
    sealab plugin new sensor ruler --lang rust
    test -s ruler/sealab-sdk/rust/src/lib.rs
    sealab problem literacy impetus --trials 1 | grep literate
    sealab serve --port 0 2>served &
    trap 'kill $!' EXIT
    until grep -q listening served; do sleep 0.1; done
    python3 -c 'import sys, urllib.request; assert b"follow" in urllib.request.urlopen(sys.argv[1]).read()' \
        "$(grep -o 'http.*' served)/lab/assets/main.js"
)

cargo package --workspace --no-verify --quiet --manifest-path "$root/Cargo.toml"
mkdir "$scratch/crates"
echo '[patch.crates-io]' >"$scratch/patches.toml"
for crate in "$CARGO_TARGET_DIR"/package/sealab*.crate; do
    tar -xzf "$crate" -C "$scratch/crates"
    folder=$(basename "$crate" .crate)
    echo "${folder%-*}.path = '$scratch/crates/$folder'" >>"$scratch/patches.toml"
done
cargo install --config "$scratch/patches.toml" --path "$scratch"/crates/sealab-[0-9]* --root "$scratch/packaged" "$@"
use "$scratch/packaged"

cargo install --git "file://$root" sealab --locked --root "$scratch/cloned" "$@"
use "$scratch/cloned"

python3 -m venv "$scratch/venv"
git clone --quiet "$root" "$scratch/checkout"
"$scratch/venv/bin/pip" wheel --quiet --no-deps --wheel-dir "$scratch" "$scratch/checkout/sdk/python"
for source in "$scratch"/sealab-*.whl "git+file://$root#subdirectory=sdk/python"; do
    "$scratch/venv/bin/pip" install --quiet --force-reinstall "$source"
    (cd / && "$scratch/venv/bin/python" -c 'import sealab, sealab.client; print(sealab.Scientist)')
done
echo "every way of installing works"
