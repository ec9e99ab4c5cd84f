//! Writes a working plugin into a new folder.

use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use sealab_registry::{Home, Kind};
use sealab_sdk::{Error, Result, is_plain_name};
use serde::Serialize;

static TEMPLATES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/templates");
/// The SDK is not published, so each Rust plugin gets a copy of its source.
static SDK: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/embedded");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Toml,
    Rust,
    Python,
}

#[derive(Debug, Serialize)]
pub struct Scaffold {
    pub name: String,
    /// The file to edit.
    pub source: PathBuf,
    /// The commands that build, check and run it.
    pub next: Vec<String>,
}

/// Without a language, a universe is TOML and the rest are Python.
pub fn scaffold(
    kind: Kind,
    language: Option<Language>,
    folder: &Path,
    home: &Home,
) -> Result<Scaffold> {
    let language =
        language.unwrap_or(if kind == Kind::Universe { Language::Toml } else { Language::Python });
    if language == Language::Toml && kind != Kind::Universe {
        return Err(Error::invalid(format!("a {} cannot be written in TOML", kind.name()))
            .hint("use `--lang python` or `--lang rust`"));
    }
    let failure = |cause: std::io::Error| {
        Error::failed(format!("cannot write {}: {cause}", folder.display()))
    };
    let absolute = std::path::absolute(folder).map_err(failure)?;
    let name = absolute.file_name().unwrap_or_default().display().to_string();
    if !is_plain_name(&name) {
        return Err(Error::invalid(format!("{name:?} cannot name a plugin"))
            .hint("name its folder with letters, digits, `_` and `-`"));
    }
    if folder.exists()
        && !fs::read_dir(folder).is_ok_and(|mut entries| {
            entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == ".git"))
        })
    {
        return Err(Error::invalid(format!(
            "{} exists, and is not an empty folder",
            folder.display()
        )));
    }

    let files = files(kind, language);
    let write = |(path, text): &(String, String)| {
        let path = folder.join(path.replace("{{name}}", &name));
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text.replace("{{name}}", &name).replace("{{kind}}", kind.name()))
    };
    files.iter().try_for_each(write).map_err(failure)?;
    if language == Language::Rust {
        SDK.extract(folder.join("sealab-sdk")).map_err(failure)?;
        home.mark_as_authored(folder)?;
    }
    Ok(Scaffold {
        name,
        source: folder.join(&files[0].0),
        next: next_steps(kind, language, folder),
    })
}

impl Language {
    pub const ALL: [Self; 3] = [Self::Toml, Self::Rust, Self::Python];

    pub fn name(self) -> &'static str {
        match self {
            Self::Toml => "toml",
            Self::Rust => "rust",
            Self::Python => "python",
        }
    }
}

/// The path and text of each file, the main source first.
fn files(kind: Kind, language: Language) -> Vec<(String, String)> {
    let from = |path: &str, template: &str| {
        let file = TEMPLATES.get_file(format!("{}/{template}", language.name()));
        (
            path.to_owned(),
            file.and_then(|file| file.contents_utf8())
                .expect("the template is built in")
                .to_owned(),
        )
    };
    let manifest = |runs: &str| {
        let capabilities =
            if kind == Kind::Problem { "capabilities = [\"episodes\"]\n" } else { "" };
        let text = "name = \"{{name}}\"\nkind = \"{{kind}}\"\nversion = \"0.1.0\"\ndescription = \"A new {{kind}}.\"\n";
        ("plugin.toml".to_owned(), format!("{text}{capabilities}{runs}"))
    };
    let kind = kind.name();
    match language {
        Language::Toml => vec![from("universe.toml", "universe.toml"), from("test.sh", "test.sh")],
        Language::Python => {
            let source = format!("{kind}.py");
            let runs = format!(
                "python = \"{source}\"\n# Packages besides numpy, such as \"scipy>=1.11\".\nrequirements = []\n"
            );
            vec![
                from(&source, &source),
                manifest(&runs),
                from("test_{{name}}.py", "test_plugin.py"),
            ]
        }
        // Cargo would not package a folder with a real `Cargo.toml` in it.
        Language::Rust => vec![
            from("src/lib.rs", &format!("{kind}.rs")),
            manifest(""),
            from("Cargo.toml", "plugin.cargo.toml"),
            from("tests/conformance.rs", "conformance.rs"),
            from(".gitignore", "gitignore"),
            from("sealab-sdk/law/Cargo.toml", "law.cargo.toml"),
            from("sealab-sdk/rust/Cargo.toml", "sdk.cargo.toml"),
        ],
    }
}

fn next_steps(kind: Kind, language: Language, folder: &Path) -> Vec<String> {
    let path = if folder.starts_with(".") { folder.into() } else { Path::new(".").join(folder) }
        .display()
        .to_string();
    let is_word = path.chars().all(|c| c.is_alphanumeric() || "./_-".contains(c));
    let path = if is_word { path } else { format!("'{}'", path.replace('\'', "'\\''")) };
    let build =
        (language == Language::Rust).then(|| format!("(cd {path} && cargo build --release)"));
    let run = match kind {
        Kind::Universe => format!("sealab run {path}"),
        Kind::Sensor => format!("sealab run --sensor {path}"),
        Kind::Scientist => format!("sealab run projectile --scientist {path}"),
        Kind::Problem => format!("sealab problem {path}"),
    };
    build.into_iter().chain([run, format!("sealab plugin check {path}")]).collect()
}
