mod bench;
mod doubles;
mod folders;
mod server;
mod shell;

use std::path::{Path, PathBuf};

pub use bench::{Bench, forecast_of, forge, refused, registry, values};
pub use folders::{TRANSPORTS, artefact};
pub use server::serve;
pub use shell::{Finished, Shell, mean};

pub const UNIVERSES: [&str; 3] = ["orbit", "projectile", "tethered_block"];

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// The path of one of the universe files that the tests bring.
pub fn universe(name: &str) -> String {
    repository().join(format!("tests/e2e/universes/{name}.toml")).display().to_string()
}

/// A file of the outside test data, which only CI insists on.
pub fn shared(name: &str) -> Option<String> {
    let path = repository().join("../shared").join(name);
    if !path.exists() {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "{} is missing", path.display());
        eprintln!("skipped: {} is missing", path.display());
    }
    path.exists().then(|| path.display().to_string())
}
