//! The base model's files: fetched once into the Hugging Face cache, and checked before use.

use std::path::{Path, PathBuf};
use std::time::Duration;

use hf_hub::api::tokio::{ApiBuilder, Progress};
use hf_hub::{Cache, Repo, RepoType};
use sha2::{Digest, Sha256};
use tokio::sync::watch;

use super::Error;
use crate::Loading;

pub const BASE: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";
pub const REVISION: &str = "a10cc1512eabd3dde888204e902eca88bddb4951";
/// Unless `HF_HUB_DOWNLOAD_TIMEOUT` says otherwise.
const STALL_SECONDS: u64 = 60;

#[derive(Clone, Copy)]
pub struct BaseFile {
    name: &'static str,
    sha256: &'static str,
}

pub const TOKENIZER: BaseFile = BaseFile {
    name: "tokenizer.json",
    sha256: "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
};
pub const WEIGHTS: BaseFile = BaseFile {
    name: "model.safetensors",
    sha256: "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
};

impl BaseFile {
    pub fn read(self, path: &Path) -> Result<Vec<u8>, Error> {
        let bytes = std::fs::read(path).map_err(Error::at(path))?;
        if sha256(&bytes) == self.sha256 { Ok(bytes) } else { Err(Error::Damaged(path.into())) }
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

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
        file: BaseFile,
        report: &(dyn Fn(Loading) + Send + Sync),
    ) -> Result<PathBuf, Error> {
        let repo = Repo::with_revision(BASE.into(), RepoType::Model, REVISION.into());
        let cached = self.cache.repo(repo.clone()).pointer_path(REVISION).join(file.name);
        if cached.exists() {
            return Ok(cached);
        }
        let failed = |cause: &dyn std::error::Error| {
            let root = std::iter::successors(Some(cause), |cause| cause.source()).last();
            Error::Download { file: file.name, cause: root.unwrap_or(cause).to_string() }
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
