//! Lays out plugin folders from what `tests/run` has built.

use std::env::consts::{DLL_EXTENSION, DLL_PREFIX};
use std::fs;
use std::path::{Path, PathBuf};

use super::{Shell, repository};

pub const TRANSPORTS: [&str; 3] = ["native", "wasm", "process"];

/// The library that cargo has built from one of the workspace's crates.
pub fn artefact(name: &str, transport: &str) -> PathBuf {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let path = match transport {
        "wasm" => target.join(format!("wasm32-unknown-unknown/release/{name}.wasm")),
        _ => target.join(format!("debug/{DLL_PREFIX}{name}.{DLL_EXTENSION}")),
    };
    assert!(path.exists(), "{} is missing; `tests/run` builds it", path.display());
    path
}

impl Shell {
    /// Puts an example from the repository into the folder `NAME-TRANSPORT`, built.
    pub fn example(&self, path: &str, transport: &str) -> String {
        let name = path.rsplit('/').next().unwrap();
        let manifest = fs::read_to_string(repository().join(path).join("plugin.toml")).unwrap();
        self.library(&format!("{name}-{transport}"), &manifest, name, transport)
    }

    /// Puts the misbehaving plugin of one kind into a folder. `more` is added to its manifest.
    pub fn unruly(&self, kind: &str, transport: &str, more: &str) -> String {
        let (folder, manifest) = (
            format!("{kind}-{transport}"),
            format!("name = 'unruly_{kind}'\nkind = '{kind}'\nversion = '1'\n"),
        );
        if transport != "process" {
            return self.library(&folder, &format!("{manifest}{more}"), "unruly", transport);
        }
        self.write(
            &format!("{folder}/plugin.toml"),
            format!("{manifest}command = ['python3', './unruly.py']\n{more}"),
        );
        self.write(&format!("{folder}/unruly.py"), include_str!("../../plugins/unruly.py"));
        format!("./{folder}")
    }

    fn library(&self, folder: &str, manifest: &str, name: &str, transport: &str) -> String {
        let built = artefact(name, transport);
        self.write(&format!("{folder}/plugin.toml"), manifest);
        fs::copy(
            &built,
            self.path(folder).join("plugin").with_extension(built.extension().unwrap()),
        )
        .unwrap();
        format!("./{folder}")
    }
}
