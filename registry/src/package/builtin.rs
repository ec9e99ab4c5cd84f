//! The plugins that `export!` has linked into this program.

use include_dir::{Dir, DirEntry};
use sealab_sdk::Result;
use sealab_sdk::internal::{Builtin, inventory};

use super::{Code, FileSet, Package, digest_of_files};
use crate::{Manifest, manifest};

pub(crate) fn builtin() -> Result<Vec<Package>> {
    let universe = |file: &include_dir::File<'_>| {
        Package::universe_file(
            &file.path().to_string_lossy(),
            file.contents_utf8().unwrap_or_default().into(),
        )
    };
    let packages = |builtin: &Builtin| match *builtin {
        Builtin::UniverseFile { name, text } => vec![Package::universe_file(name, text.into())],
        Builtin::UniverseFolder(folder) => folder.files().map(universe).collect(),
        Builtin::Crate { manifest, source, open } => {
            let package = with_manifest(manifest, embedded_files(source, "src"));
            vec![package.map(|package| Package {
                trusted: true,
                code: Code::Builtin(open),
                files: Default::default(),
                ..package
            })]
        }
        Builtin::Python { manifest, files } => {
            let mut files = embedded_files(files, "python");
            files.retain(|name, _| name.ends_with(".py"));
            vec![with_manifest(manifest, files)]
        }
    };
    inventory::iter::<Builtin>.into_iter().flat_map(packages).collect()
}

fn with_manifest(text: &str, mut files: FileSet) -> Result<Package> {
    files.insert(manifest::FILE_NAME.into(), text.as_bytes().to_vec().into());
    Ok(Package {
        manifest: Manifest::parse(manifest::FILE_NAME, text)?,
        digest: digest_of_files(&files),
        trusted: false,
        code: Code::Unprepared,
        files: files.into(),
    })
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
