//! Model folders, fetched from the Hugging Face Hub or copied from a user's own, before a plugin runs.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use reqwest::Url;
use sealab_sdk::{Error, Result, read_toml};
use serde::Deserialize;

use crate::install::get;
use crate::manifest::{ModelSource, stays_inside};
use crate::package::{FileSet, digest_of_file, digest_of_text, read_text};
use crate::tool::at;
use crate::{Home, Manifest};

/// Gives the commit of each model.
const LOCK_FILE: &str = "models.lock";

#[derive(Deserialize)]
struct Revision {
    sha: String,
    siblings: Vec<Sibling>,
}

#[derive(Deserialize)]
struct Sibling {
    rfilename: String,
}

pub(super) fn fetch_all(
    manifest: &Manifest,
    unpinned: &[String],
    files: &mut FileSet,
    home: &Home,
) -> Result<BTreeMap<String, PathBuf>> {
    let locked = files
        .remove(LOCK_FILE)
        .map(|file| read_toml(LOCK_FILE, &String::from_utf8_lossy(&file.bytes)));
    let mut locked: BTreeMap<String, String> = locked.transpose()?.unwrap_or_default();
    locked.retain(|name, _| !unpinned.contains(name));
    let (mut folders, mut lock) = (BTreeMap::new(), String::new());
    for (name, source) in &manifest.models {
        let fetch = |revision: &str| {
            let recipe = digest_of_text(&format!("{} {revision} {:?}", source.hub, source.files));
            let folder = home.cached(&format!("models/{}", &recipe[..16]), |folder| {
                download(source, revision, folder)
            })?;
            Ok((read_text(&folder.join("commit"))?, folder.join("files")))
        };
        let fetched: Result<_> =
            match &source.folder {
                Some(folder) => copy(source, folder, home),
                None => fetch(source.revision.as_deref().unwrap_or("main")).and_then(
                    |(commit, folder)| match locked.get(name) {
                        Some(pinned) if *pinned != commit => fetch(pinned),
                        _ => Ok((commit, folder)),
                    },
                ),
            };
        let (commit, folder) = fetched.map_err(|error| error.within(format!("model `{name}`")))?;
        lock += &format!("{name} = {commit:?}\n");
        folders.insert(name.clone(), folder);
    }
    files.extend((!lock.is_empty()).then(|| (LOCK_FILE.into(), lock.into_bytes().into())));
    Ok(folders)
}

/// The digest of the wanted files in a user's folder, and a copy that holds nothing else.
fn copy(source: &ModelSource, folder: &Path, home: &Home) -> Result<(String, PathBuf)> {
    let unreadable = |cause| Error::invalid(format!("cannot read {}: {cause}", folder.display()));
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let name = entry.map_err(unreadable)?.file_name().to_string_lossy().into_owned();
        names.extend(Some(name).filter(|name| {
            source.wants(name) && !name.starts_with('.') && folder.join(name).is_file()
        }));
    }
    if names.is_empty() {
        return Err(Error::invalid(format!(
            "{} has no file that ends in {}",
            folder.display(),
            source.files.join(" or ")
        )));
    }
    names.sort();
    let listing =
        names.iter().map(|name| Ok(format!("{}  {name}\n", digest_of_file(&folder.join(name))?)));
    let digest = digest_of_text(&listing.collect::<Result<String>>()?);
    let copy = home.cached(&format!("models/{}", &digest[..16]), |copy| {
        names
            .iter()
            .try_for_each(|name| fs::copy(folder.join(name), copy.join(name)).map(drop))
            .map_err(at(copy))
    })?;
    Ok((digest, copy))
}

impl ModelSource {
    fn wants(&self, name: &str) -> bool {
        self.files.is_empty() || self.files.iter().any(|ending| name.ends_with(ending))
    }
}

fn download(source: &ModelSource, revision: &str, folder: &Path) -> Result<()> {
    eprintln!("fetching the model {:?}", source.hub);
    let listing = get(address(
        ["api", "models"].into_iter().chain(source.hub.split('/')).chain(["revision", revision]),
    )?)?;
    let Revision { sha, siblings } = serde_json::from_reader(listing)
        .map_err(|cause| Error::failed(format!("the hub sent no list of files: {cause}")))?;
    let names: Vec<String> = siblings
        .into_iter()
        .map(|sibling| sibling.rfilename)
        .filter(|name| source.wants(name))
        .collect();
    if names.is_empty() || !names.iter().all(|name| stays_inside(name)) {
        return Err(Error::invalid(
            "it has none of the files asked for, or one whose name leaves its folder",
        ));
    }
    for name in names {
        let mut response =
            get(address(source.hub.split('/').chain(["resolve", &sha]).chain(name.split('/')))?)?;
        let path = folder.join("files").join(name);
        let file =
            fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| File::create(&path));
        file.and_then(|mut file| std::io::copy(&mut response, &mut file)).map_err(at(&path))?;
    }
    fs::write(folder.join("commit"), sha).map_err(at(folder))
}

/// An address on the hub, which `HF_ENDPOINT` moves as it does for Hugging Face's own clients.
fn address<'a>(segments: impl Iterator<Item = &'a str>) -> Result<Url> {
    let endpoint = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let unusable =
        || Error::invalid(format!("HF_ENDPOINT is {endpoint:?}, which is no web address"));
    let mut url = Url::parse(&endpoint).map_err(|_| unusable())?;
    url.path_segments_mut().map_err(|()| unusable())?.pop_if_empty().extend(segments);
    Ok(url)
}
