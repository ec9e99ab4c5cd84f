//! The plugins that `export!` has linked into this program.

use sealab_sdk::Result;
use sealab_sdk::internal::include_dir::{Dir, DirEntry};
use sealab_sdk::internal::{Builtin, inventory};

use crate::Manifest;
use crate::package::{Code, Package, digest_of_files};

pub(crate) fn packages() -> Result<Vec<Package>> {
    let package = |builtin: &Builtin| match *builtin {
        Builtin::UniverseFile { name, text } => Package::universe_file(name, text.into()),
        Builtin::Crate { manifest, source, open } => {
            let mut files = vec![("plugin.toml".to_owned(), manifest.as_bytes())];
            collect(source, &mut files);
            Ok(Package {
                manifest: Manifest::parse("plugin.toml", manifest)?,
                digest: digest_of_files(files),
                code: Code::Builtin(open),
            })
        }
    };
    inventory::iter::<Builtin>.into_iter().map(package).collect()
}

fn collect<'a>(folder: &'a Dir<'a>, files: &mut Vec<(String, &'a [u8])>) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) => collect(inner, files),
            DirEntry::File(file) => {
                files.push((format!("src/{}", file.path().display()), file.contents()))
            }
        }
    }
}
