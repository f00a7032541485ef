//! Carrying every model that Tipwright downloads to a machine with no network.
//!
//! The folder is laid out as a Hugging Face home, so `HF_HOME` can also point straight at it.

#[cfg(test)]
mod tests;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use hf_hub::Cache;
use tokio::task::spawn_blocking;

use crate::checked::is_sound;
use crate::hub::{Hub, HubError, Pinned, partial_beside};
use crate::{Loading, embedded, encoders};

type Report<'a> = &'a (dyn Fn(Loading) + Send + Sync);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Hub(#[from] HubError),
    #[error("{} is missing or damaged. Fetch the models into that folder again", .0.display())]
    Lacking(PathBuf),
    #[error("could not use {}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("could not copy the models: {0}")]
    Thread(#[from] tokio::task::JoinError),
}

/// Fills `folder`, from this machine's cache where it can. Returns the size of it all in bytes.
pub async fn fetch(folder: &Path, report: Report<'_>) -> Result<u64, Error> {
    carry(&files(), &Hub::from_env(), &hub_in(folder), Missing::Download, report).await
}

/// Fills this machine's cache, and returns that folder too.
pub async fn download(report: Report<'_>) -> Result<(PathBuf, u64), Error> {
    let hub = Hub::from_env();
    let bytes = carry(&files(), &hub, &hub, Missing::Download, report).await?;
    Ok((hub.cache.path().clone(), bytes))
}

/// Copies a fetched folder into this machine's cache, and touches no network.
pub async fn install(folder: &Path, report: Report<'_>) -> Result<u64, Error> {
    carry(&files(), &hub_in(folder), &Hub::from_env(), Missing::Fail, report).await
}

fn files() -> Vec<Pinned> {
    [embedded::TOKENIZER, embedded::WEIGHTS].into_iter().chain(encoders::files()).collect()
}

fn hub_in(folder: &Path) -> Hub {
    Hub { cache: Cache::new(folder.join("hub")), endpoint: None }
}

#[derive(Clone, Copy, PartialEq)]
enum Missing {
    Download,
    Fail,
}

async fn carry(
    files: &[Pinned],
    from: &Hub,
    to: &Hub,
    missing: Missing,
    report: Report<'_>,
) -> Result<u64, Error> {
    let mut total_bytes = 0;
    for &file in files {
        let (source, target) = (from.path(file), to.path(file));
        let at_target = |source| Error::File { path: to.path(file), source };
        report(Loading::Preparing);
        let copied = spawn_blocking(move || copy_if_sound(file, &source, &target)).await?;
        if !copied.map_err(at_target)? {
            if missing == Missing::Fail {
                return Err(Error::Lacking(from.path(file)));
            }
            to.fetch(file, report).await?;
        }
        total_bytes += to.path(file).metadata().map_err(at_target)?.len();
    }
    Ok(total_bytes)
}

/// Afterwards the target is either sound, which is `true`, or absent.
fn copy_if_sound(file: Pinned, source: &Path, target: &Path) -> io::Result<bool> {
    if is_sound(file, target)? {
        return Ok(true);
    }
    if target.exists() {
        std::fs::remove_file(target)?;
    }
    if !source.exists() {
        return Ok(false);
    }
    let mut partial = partial_beside(target)?;
    io::copy(&mut File::open(source)?, partial.as_file_mut())?;
    partial.as_file().sync_all()?;
    let is_sound = is_sound(file, partial.path())?;
    if is_sound {
        partial.persist(target)?;
    }
    Ok(is_sound)
}
