//! What a transport adds to an episode, against the same universe built in.
//!
//! ```sh
//! cargo build --release -p billiards
//! cargo build --release -p billiards --target wasm32-unknown-unknown
//! cargo bench --bench transports
//! ```

use std::env::consts::{DLL_EXTENSION, DLL_PREFIX};
use std::fs;
use std::path::Path;
use std::time::Instant;

use sealab_driver::{LoadedUniverse, Setup, play};
use sealab_registry::{Home, Kind, Registry};
use {
    billiards as _, sealab_classical as _, sealab_idle as _, sealab_noisy_oracle as _,
    sealab_reference as _,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Each sensor and scientist, with a count of worlds that takes about a second.
const CASES: [(&str, &str, u64); 3] = [
    ("classical", "reference", 3),
    ("noisy_oracle", "reference", 100),
    ("noisy_oracle", "idle", 1000),
];
const ROUNDS: usize = 7;

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let mut registry = Registry::new(Home::at(scratch.path())).unwrap();
    registry.trusted.push("billiards".into());
    let native = lay_out(scratch.path(), &format!("release/{DLL_PREFIX}billiards.{DLL_EXTENSION}"));
    let wasm = lay_out(scratch.path(), "wasm32-unknown-unknown/release/billiards.wasm");
    let open =
        |name: &str| LoadedUniverse::new(registry.open(Kind::Universe, name).unwrap()).unwrap();

    let compiling = milliseconds(|| drop(open(&wasm)));
    let cached =
        (0..ROUNDS).map(|_| milliseconds(|| drop(open(&wasm)))).fold(f64::INFINITY, f64::min);
    println!(
        "A component loads in {compiling:.0} ms at first, and in {cached:.1} ms from the cache.\n"
    );

    println!("| Sensor | Scientist | Built in, ms | Native | WebAssembly |\n|---|---|---|---|---|");
    for (sensor, scientist, worlds) in CASES {
        let setups = ["billiards", &native, &wasm].map(|universe| {
            let [sensor, scientist] = [(Kind::Sensor, sensor), (Kind::Scientist, scientist)]
                .map(|(kind, name)| registry.open(kind, name).unwrap());
            Setup::new(
                open(universe),
                sensor,
                scientist,
                b"bench".into(),
                scratch.path().join("runs"),
            )
            .unwrap()
        });
        // The transports take turns, so that a busy moment does not fall on one of them.
        let mut best = [f64::INFINITY; 3];
        for index in (0..3).cycle().take(3 * ROUNDS) {
            let all = || {
                (0..worlds).for_each(|seed| {
                    assert!(play(&setups[index], seed, &()).unwrap().grade().is_some())
                })
            };
            best[index] = best[index].min(milliseconds(all) / worlds as f64);
        }
        println!(
            "| `{sensor}` | `{scientist}` | {:.2} | {:.2}x | {:.2}x |",
            best[0],
            best[1] / best[0],
            best[2] / best[0]
        );
    }
}

/// Makes a plugin's folder from one of cargo's builds.
fn lay_out(scratch: &Path, build: &str) -> String {
    let built = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name(build);
    let ending = built.extension().unwrap();
    let folder = scratch.join(ending);
    fs::create_dir(&folder).unwrap();
    fs::write(
        folder.join("plugin.toml"),
        include_str!("../../plugins/universes/billiards/plugin.toml"),
    )
    .unwrap();
    fs::copy(&built, folder.join("plugin").with_extension(ending))
        .expect("build the plugin first, as this file's header says");
    folder.display().to_string()
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e3
}
