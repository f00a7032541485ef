//! Published models' files: fetched once into the Hugging Face cache, and checked before use.

use std::path::{Path, PathBuf};
use std::time::Duration;

use hf_hub::api::tokio::{ApiBuilder, Progress};
use hf_hub::{Cache, Repo, RepoType};
use sha2::{Digest, Sha256};
use tokio::sync::watch;
use tokio::task::spawn_blocking;

use crate::Loading;

/// Unless `HF_HUB_DOWNLOAD_TIMEOUT` says otherwise.
const STALL_SECONDS: u64 = 60;

#[derive(Debug, thiserror::Error)]
pub enum HubError {
    #[error("could not download {file} of {repo} from Hugging Face: {cause}")]
    Download { repo: &'static str, file: &'static str, cause: String },
    #[error("{} is damaged. Delete it, and it will be downloaded again", .0.display())]
    Damaged(PathBuf),
    #[error("could not read {}: {source}", path.display())]
    Read { path: PathBuf, source: std::io::Error },
}

impl HubError {
    pub(crate) fn at(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        |source| Self::Read { path: path.into(), source }
    }
}

/// One file of one revision of a model.
#[derive(Clone, Copy)]
pub struct Pinned {
    pub repo: &'static str,
    pub revision: &'static str,
    pub name: &'static str,
    pub sha256: &'static str,
}

impl Pinned {
    pub fn read(self, path: &Path) -> Result<Vec<u8>, HubError> {
        let bytes = std::fs::read(path).map_err(HubError::at(path))?;
        if sha256(&bytes) == self.sha256 { Ok(bytes) } else { Err(HubError::Damaged(path.into())) }
    }

    /// So that a file too large to hash at each start can be trusted once it is in the cache.
    fn keep_if_intact(self, path: &Path) -> std::io::Result<()> {
        let mut digest = Sha256::new();
        std::io::copy(&mut std::fs::File::open(path)?, &mut digest)?;
        if format!("{:x}", digest.finalize()) == self.sha256 {
            return Ok(());
        }
        std::fs::remove_file(path)?;
        Err(std::io::Error::other("what arrived has the wrong checksum"))
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

#[derive(Clone)]
pub struct Hub {
    pub cache: Cache,
    /// In place of `HF_ENDPOINT` and the public hub.
    pub endpoint: Option<String>,
}

impl Hub {
    pub fn from_env() -> Self {
        Self { cache: Cache::from_env(), endpoint: None }
    }

    /// Where weights that are ready to run are kept.
    pub fn prepared_folder(&self) -> PathBuf {
        self.cache.path().with_file_name("tipwright")
    }

    /// Touches no network if the file is in the cache, whichever client put it there.
    pub async fn fetch(
        &self,
        file: Pinned,
        report: &(dyn Fn(Loading) + Send + Sync),
    ) -> Result<PathBuf, HubError> {
        let repo = Repo::with_revision(file.repo.into(), RepoType::Model, file.revision.into());
        let cached = self.cache.repo(repo.clone()).pointer_path(file.revision).join(file.name);
        if cached.exists() {
            return Ok(cached);
        }
        let failed = |cause: &dyn std::error::Error| {
            let root = std::iter::successors(Some(cause), |cause| cause.source()).last();
            let cause = root.unwrap_or(cause).to_string();
            HubError::Download { repo: file.repo, file: file.name, cause }
        };
        let mut builder = ApiBuilder::from_env().with_cache_dir(self.cache.path().clone());
        if let Some(endpoint) = &self.endpoint {
            builder = builder.with_endpoint(endpoint.clone());
        }
        let repo = builder.build().map_err(|error| failed(&error))?.repo(repo);
        let stall = std::env::var("HF_HUB_DOWNLOAD_TIMEOUT").ok().and_then(|s| s.parse().ok());
        let stall = Duration::from_secs(stall.unwrap_or(STALL_SECONDS));
        let (sender, mut bytes) = watch::channel((0, 0));
        let download = repo.download_with_progress(file.name, Meter(sender.clone()));
        let mut download = std::pin::pin!(download);
        let mut reported_percent = None;
        loop {
            let finished = tokio::select! {
                path = &mut download => Some(path.map_err(|error| failed(&error))?),
                changed = tokio::time::timeout(stall, bytes.changed()) => {
                    changed.map(|_| None).map_err(|elapsed| failed(&elapsed))?
                }
            };
            let (done_bytes, total_bytes) = *bytes.borrow_and_update();
            let percent = (done_bytes * 100).checked_div(total_bytes);
            if std::mem::replace(&mut reported_percent, percent) != percent {
                report(Loading::Downloading { file: file.name.into(), done_bytes, total_bytes });
            }
            if let Some(path) = finished {
                let downloaded = path.clone();
                let check = spawn_blocking(move || file.keep_if_intact(&downloaded)).await;
                check.map_err(|error| failed(&error))?.map_err(|error| failed(&error))?;
                return Ok(path);
            }
        }
    }
}

/// Bytes done, and in all.
#[derive(Clone)]
struct Meter(watch::Sender<(u64, u64)>);

impl Progress for Meter {
    async fn init(&mut self, size: usize, _filename: &str) {
        self.0.send_replace((0, size as u64));
    }

    async fn update(&mut self, size: usize) {
        self.0.send_modify(|(done, _)| *done += size as u64);
    }

    async fn finish(&mut self) {}
}
