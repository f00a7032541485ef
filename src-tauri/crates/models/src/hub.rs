//! Published models' files: fetched once into the Hugging Face cache, and checked before use.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hf_hub::api::tokio::ApiBuilder;
use hf_hub::{Cache, Repo, RepoType};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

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
    fn repo(self) -> Repo {
        Repo::with_revision(self.repo.into(), RepoType::Model, self.revision.into())
    }

    pub fn read(self, path: &Path) -> Result<Vec<u8>, HubError> {
        let bytes = std::fs::read(path).map_err(HubError::at(path))?;
        if sha256(&bytes) == self.sha256 { Ok(bytes) } else { Err(HubError::Damaged(path.into())) }
    }
}

/// With ordinary permissions, since a folder of models may be carried to another account.
pub fn partial_beside(path: &Path) -> std::io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))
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

    /// Where the cache keeps the file, if it has it.
    pub fn path(&self, file: Pinned) -> PathBuf {
        self.cache.repo(file.repo()).pointer_path(file.revision).join(file.name)
    }

    /// Touches no network if the file is in the cache, whichever client put it there.
    pub async fn fetch(
        &self,
        file: Pinned,
        report: &(dyn Fn(Loading) + Send + Sync),
    ) -> Result<PathBuf, HubError> {
        let path = self.path(file);
        if !path.exists() {
            self.download(file, &path, report).await.map_err(|error| {
                let error: &dyn Error = error.as_ref();
                let root = std::iter::successors(Some(error), |&cause| cause.source()).last();
                let cause = root.unwrap_or(error).to_string();
                HubError::Download { repo: file.repo, file: file.name, cause }
            })?;
        }
        Ok(path)
    }

    /// Stores the file whole and checked or not at all, so a large one needs no hash at each start.
    ///
    /// `hf_hub`'s own download wants an ETag on a ranged reply, which not every mirror gives.
    async fn download(
        &self,
        file: Pinned,
        path: &Path,
        report: &(dyn Fn(Loading) + Send + Sync),
    ) -> Result<(), Box<dyn Error + Send + Sync>> {
        let mut builder = ApiBuilder::from_env();
        if let Some(endpoint) = &self.endpoint {
            builder = builder.with_endpoint(endpoint.clone());
        }
        let api = builder.build()?;
        let stall = std::env::var("HF_HUB_DOWNLOAD_TIMEOUT").ok().and_then(|s| s.parse().ok());
        let stall = Duration::from_secs(stall.unwrap_or(STALL_SECONDS));
        let request = api.client().get(api.repo(file.repo()).url(file.name)).send();
        let mut response = timeout(stall, request).await??.error_for_status()?;

        let (partial, partial_path) = partial_beside(path)?.into_parts();
        let (mut partial, mut digest) = (tokio::fs::File::from_std(partial), Sha256::new());
        let total_bytes = response.content_length().unwrap_or(0);
        let (mut done_bytes, mut reported_percent) = (0, None);
        while let Some(bytes) = timeout(stall, response.chunk()).await?? {
            partial.write_all(&bytes).await?;
            digest.update(&bytes);
            done_bytes += bytes.len() as u64;
            let percent = (done_bytes * 100).checked_div(total_bytes);
            if std::mem::replace(&mut reported_percent, percent) != percent {
                report(Loading::Downloading { file: file.name.into(), done_bytes, total_bytes });
            }
        }
        if format!("{:x}", digest.finalize()) != file.sha256 {
            return Err("what arrived has the wrong checksum".into());
        }
        partial.flush().await?;
        partial.sync_all().await?;
        drop(partial);
        Ok(partial_path.persist(path)?)
    }
}
