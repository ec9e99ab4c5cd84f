//! Brings a plugin from where it is published to this machine.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use reqwest::Url;
use reqwest::blocking::{Client, Response};
use sealab_sdk::{Error, Result};
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::manifest;
use crate::package::{MAX_PLUGIN_BYTES, UNIVERSE_FILE_NAME};
use crate::tool::{at, output_of};

const GZIP: &[u8] = &[0x1f, 0x8b];

pub(super) struct Fetched {
    pub path: PathBuf,
    /// Where it came from, for the lock file.
    pub origin: String,
    pub is_download: bool,
    _scratch: Option<TempDir>,
}

pub(super) fn fetch(source: &str, sha256: Option<&str>) -> Result<Fetched> {
    let (path, is_web) =
        (Path::new(source), source.starts_with("https://") || source.starts_with("http://"));
    if sha256.is_some() && !is_web {
        return Err(Error::invalid("`--sha256` goes with an https address"));
    }
    if !(source.contains("://") || source.starts_with("git@")) {
        let origin = path
            .canonicalize()
            .map_err(|cause| Error::invalid(format!("cannot read {source}: {cause}")))?;
        return Ok(Fetched {
            path: path.into(),
            origin: origin.display().to_string(),
            is_download: false,
            _scratch: None,
        });
    }

    let scratch = TempDir::new().map_err(at(&std::env::temp_dir()))?;
    let folder = scratch.path().join("plugin");
    let pin = match sha256 {
        Some(expected) => download(source, expected, &folder)?,
        None if is_web
            && [".gz", ".tgz", ".toml", ".zip"].iter().any(|ending| source.ends_with(ending)) =>
        {
            return Err(Error::invalid("a download needs its SHA-256")
                .hint("add `--sha256` with the digest that its author published"));
        }
        None => clone(source, &folder)?,
    };
    // A stranger's link could lead to any of the user's files.
    if let Some(link) =
        WalkDir::new(&folder).into_iter().flatten().find(walkdir::DirEntry::path_is_symlink)
    {
        return Err(Error::invalid(format!(
            "the plugin holds a link, {}",
            link.file_name().display()
        )));
    }
    let origin = format!("{}#{pin}", without_secrets(source.split('#').next().unwrap_or(source)));
    Ok(Fetched { path: plugin_within(folder), origin, is_download: true, _scratch: Some(scratch) })
}

pub(crate) fn get(url: Url) -> Result<Response> {
    let shown = without_secrets(url.as_str());
    let response = Client::builder()
        .build()
        .and_then(|client| client.get(url).send())
        .and_then(Response::error_for_status);
    response.map_err(|error| {
        let error = error.without_url();
        let causes =
            std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        Error::failed(format!(
            "cannot fetch {shown}: {}",
            causes.last().map(ToString::to_string).unwrap_or_default()
        ))
    })
}

/// Unpacks a `.tar.gz`, or saves a universe file. Gives the digest.
fn download(source: &str, expected: &str, folder: &Path) -> Result<String> {
    let url = Url::parse(source)
        .map_err(|cause| Error::invalid(format!("that is no web address: {cause}")))?;
    let mut bytes = Vec::new();
    get(url)?
        .take(MAX_PLUGIN_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::failed(format!("the download broke off: {cause}")))?;
    let too_large =
        || Error::invalid(format!("a plugin has at most {} MiB", MAX_PLUGIN_BYTES >> 20));
    if bytes.len() as u64 > MAX_PLUGIN_BYTES {
        return Err(too_large());
    }
    let found = hex::encode(Sha256::digest(&bytes));
    if !found.eq_ignore_ascii_case(expected.trim()) {
        return Err(Error::invalid(format!(
            "the download's SHA-256 is {found}, not the one given"
        ))
        .hint("it is not what its author published; nothing was installed"));
    }

    fs::create_dir(folder).map_err(at(folder))?;
    if !bytes.starts_with(GZIP) {
        return fs::write(folder.join(UNIVERSE_FILE_NAME), bytes)
            .map(|()| found)
            .map_err(at(folder));
    }
    let mut unpacked = flate2::read::GzDecoder::new(&bytes[..]).take(MAX_PLUGIN_BYTES);
    let result = tar::Archive::new(&mut unpacked).unpack(folder);
    if unpacked.limit() == 0 {
        return Err(too_large());
    }
    result
        .map(|()| found)
        .map_err(|cause| Error::invalid(format!("the download is no sound .tar.gz: {cause}")))
}

/// Clones a repository, at the branch or tag after any `#`. Gives the commit.
fn clone(source: &str, folder: &Path) -> Result<String> {
    let (url, branch) =
        source.split_once('#').map_or((source, None), |(url, branch)| (url, Some(branch)));
    let mut git = Command::new("git");
    git.args(["clone", "--quiet", "--depth", "1"])
        .args(branch.map(|branch| format!("--branch={branch}")));
    output_of(git.arg("--").arg(url.strip_prefix("git+").unwrap_or(url)).arg(folder))?;
    output_of(Command::new("git").args(["rev-parse", "HEAD"]).current_dir(folder))
}

/// Archives often wrap their files in one folder.
fn plugin_within(folder: PathBuf) -> PathBuf {
    let is_plugin = |folder: &PathBuf| {
        [manifest::FILE_NAME, UNIVERSE_FILE_NAME].iter().any(|name| folder.join(name).exists())
    };
    let inner: Vec<PathBuf> = fs::read_dir(&folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(is_plugin)
        .collect();
    match &inner[..] {
        [only] if !is_plugin(&folder) => only.clone(),
        _ => folder,
    }
}

/// An address without the credentials or signed query that it may carry.
fn without_secrets(address: &str) -> String {
    let Ok(mut url) = Url::parse(address) else { return address.into() };
    let _ = (url.set_username(""), url.set_password(None), url.set_query(None));
    url.into()
}
