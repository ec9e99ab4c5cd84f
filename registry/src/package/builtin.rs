//! The plugins that `export!` has linked into this program.

use include_dir::{Dir, DirEntry};
use sealab_sdk::Result;
use sealab_sdk::internal::{Builtin, inventory};

use super::{Code, FileSet, Package, digest_of_files};
use crate::{Manifest, manifest};

pub(crate) fn builtin() -> Result<Vec<Package>> {
    let package = |builtin: &Builtin| match *builtin {
        Builtin::UniverseFile { name, text } => Package::universe_file(name, text.into()),
        Builtin::Crate { manifest, source, open } => {
            let mut files = embedded_files(source, "src");
            files.insert(manifest::FILE_NAME.into(), manifest.as_bytes().to_vec().into());
            let (manifest, digest) =
                (Manifest::parse(manifest::FILE_NAME, manifest)?, digest_of_files(&files));
            Ok(Package {
                manifest,
                digest,
                trusted: true,
                code: Code::Builtin(open),
                files: Default::default(),
            })
        }
    };
    inventory::iter::<Builtin>.into_iter().map(package).collect()
}

/// The files of a folder that is built into this program, named as if it were `prefix`.
pub(crate) fn embedded_files(folder: &Dir<'_>, prefix: &str) -> FileSet {
    let files = |entry: &DirEntry<'_>| match entry {
        DirEntry::Dir(inner) => embedded_files(inner, prefix),
        DirEntry::File(file) => {
            [(format!("{prefix}/{}", file.path().display()), file.contents().to_vec().into())]
                .into()
        }
    };
    folder.entries().iter().flat_map(files).collect()
}
