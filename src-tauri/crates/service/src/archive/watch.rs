//! Keeping up with the watched folder and with new entries, while the bench is idle.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use api::{Error, Event};
use memory::Watcher;
use parking_lot::Mutex;
use spm::Seconds;

use crate::Core;
use crate::errors::{failed, usage};

const WATCHED_FOLDER: &str = "watched_folder";
/// Also how long a file must stay the same before it counts as written.
const BETWEEN_LOOKS: Seconds = Seconds(3.0);

impl Core {
    pub(super) fn watch(&self, folder: Option<&Path>) -> Result<Option<PathBuf>, Error> {
        let checked = |folder: &Path| {
            let name =
                fs::read_dir(folder).and_then(|_| std::path::absolute(folder)).and_then(|path| {
                    path.into_os_string()
                        .into_string()
                        .map_err(|_| io::Error::other("its name is not Unicode"))
                });
            name.map_err(|cause| usage(format!("Cannot watch {}: {cause}.", folder.display())))
        };
        let name = folder.map(checked).transpose()?.unwrap_or_default();
        self.journal().set_value(WATCHED_FOLDER, &name).map_err(failed)?;
        self.watched()
    }

    pub(super) fn watched(&self) -> Result<Option<PathBuf>, Error> {
        let name = self.journal().value(WATCHED_FOLDER).map_err(failed)?;
        Ok(name.filter(|name| !name.is_empty()).map(PathBuf::from))
    }

    pub(super) async fn keep_up(self: &Arc<Self>) -> Result<(), Error> {
        let watcher = Arc::new(Mutex::new(Watcher::default()));
        let mut last_trouble = None;
        self.rest_when_idle();
        while !self.housekeeping.is_closed() {
            if self.has_time_to_spare() {
                let trouble = self.catch_up(watcher.clone()).await.err();
                if let Some(error) = trouble.as_ref().filter(|_| trouble != last_trouble) {
                    tracing::warn!(%error, "the archive could not be kept up to date");
                }
                last_trouble = trouble;
            }
            tokio::select! {
                () = self.parts.clock.sleep(BETWEEN_LOOKS) => {}
                () = self.housekeeping.finish() => {}
            }
        }
        Ok(())
    }

    async fn catch_up(self: &Arc<Self>, watcher: Arc<Mutex<Watcher>>) -> Result<(), Error> {
        if let Some(folder) = self.watched()? {
            let onlooker = self.onlooker();
            let look = move |core: &Self| {
                watcher.lock().look(&core.memory, &folder, &onlooker).map_err(failed)
            };
            let report = self.off_thread(look).await?;
            if report.added > 0 || !report.problems.is_empty() {
                self.desk.emit(Event::Imported(report));
            }
        }
        self.memory.index(&self.onlooker()).await.map(drop).map_err(failed)
    }
}
