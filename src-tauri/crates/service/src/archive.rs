//! Recall, import, export and backup, and keeping up with new files and entries.

use std::fs::{self, File};
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use api::{ArchiveRequest, Error, Event, ImportReport, Recalled, Response, RunId};
use memory::{ExportFormat, Onlooker, Watcher};
use spm::Seconds;

use crate::Core;
use crate::errors::{failed, usage};

const WATCHED_FOLDER: &str = "watched_folder";
/// Also how long a file must stay the same before it counts as written.
const BETWEEN_LOOKS: Seconds = Seconds(3.0);
/// What a backup takes from the data folder besides the journal. No secret is among them.
const FOLDERS: [&str; 3] = ["scans", "profiles", "reports"];
const SETTINGS: &str = "settings.toml";

impl Core {
    pub(crate) async fn recall(
        self: &Arc<Self>,
        query: &str,
        limit: u32,
    ) -> Result<Recalled, Error> {
        self.memory.recall(query, limit, &self.onlooker()).await.map_err(failed)
    }

    pub(crate) async fn archive(
        self: &Arc<Self>,
        request: ArchiveRequest,
    ) -> Result<Response, Error> {
        match request {
            ArchiveRequest::Import(paths) => self.import(paths).await.map(Response::Imported),
            ArchiveRequest::Export { run, file } => {
                self.off_thread(move |core| core.export(run, &file)).await.map(Response::Text)
            }
            ArchiveRequest::Backup(folder) => {
                self.off_thread(move |core| core.back_up(&folder)).await.map(Response::Text)
            }
            ArchiveRequest::Watch(folder) => self.watch(folder.as_deref()).map(Response::Watched),
            ArchiveRequest::Watched => self.watched().map(Response::Watched),
            ArchiveRequest::KeepUp => self.keep_up().await.map(|()| Response::Done),
        }
    }

    /// Shows progress, and ends the work once a run starts or the service closes.
    pub(crate) fn onlooker(self: &Arc<Self>) -> Onlooker {
        let gauge = Gauge { core: self.clone(), is_shown: AtomicBool::new(false) };
        Arc::new(move |progress| gauge.show(progress))
    }

    fn has_time_to_spare(&self) -> bool {
        self.desk.live().activity == api::Activity::Idle && !self.housekeeping.is_closed()
    }

    async fn import(self: &Arc<Self>, paths: Vec<PathBuf>) -> Result<ImportReport, Error> {
        let onlooker = self.onlooker();
        let importing =
            self.off_thread(move |core| core.memory.import(&paths, &onlooker).map_err(failed));
        let mut report = importing.await?;
        if report.files > 0
            && let Err(cause) = self.memory.index(&self.onlooker()).await
        {
            report.notes.push(format!("For now, recall finds these by their words alone. {cause}"));
        }
        Ok(report)
    }

    fn export(&self, run: Option<RunId>, file: &Path) -> Result<String, Error> {
        let name = file.display();
        let format = ExportFormat::of(file).ok_or_else(|| {
            usage(format!("Cannot export to {name}: end its name in .md or .jsonl."))
        })?;
        if let Some(run) = run {
            let found = self.journal().run(run).map_err(failed)?;
            found.ok_or_else(|| usage(format!("There is no run {run}.")))?;
        }
        let mut out = File::create_new(file).map_err(|cause| usage(cannot_write(file, &cause)))?;
        let exported = self.memory.export(run, format, &mut out, file);
        drop(out);
        // Half of a record must not pass for all of it.
        let entries = exported.inspect_err(|_| drop(fs::remove_file(file))).map_err(failed)?;
        Ok(format!("Wrote {entries} entries to {name}."))
    }

    fn back_up(&self, folder: &Path) -> Result<String, Error> {
        fs::create_dir(folder).map_err(|cause| usage(cannot_write(folder, &cause)))?;
        // The journal first, so that every scan that it names is there to be copied.
        let copied = self.journal().back_up(folder).map_err(failed).and_then(|()| {
            let copied = copy_files(self.journal().folder(), folder);
            copied.map_err(|cause| failed(cannot_write(folder, &cause)))
        });
        copied.inspect_err(|_| drop(fs::remove_dir_all(folder)))?;
        Ok(format!("Backed up to {}. To use the backup, name it with --data.", folder.display()))
    }

    fn watch(&self, folder: Option<&Path>) -> Result<Option<PathBuf>, Error> {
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

    fn watched(&self) -> Result<Option<PathBuf>, Error> {
        let name = self.journal().value(WATCHED_FOLDER).map_err(failed)?;
        Ok(name.filter(|name| !name.is_empty()).map(PathBuf::from))
    }

    async fn keep_up(self: &Arc<Self>) -> Result<(), Error> {
        let watcher = Arc::new(parking_lot::Mutex::new(Watcher::default()));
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

    async fn catch_up(
        self: &Arc<Self>,
        watcher: Arc<parking_lot::Mutex<Watcher>>,
    ) -> Result<(), Error> {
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

/// Takes the progress off the screen when the work ends, however it ends.
struct Gauge {
    core: Arc<Core>,
    is_shown: AtomicBool,
}

impl Gauge {
    fn show(&self, progress: api::Progress) -> ControlFlow<()> {
        self.is_shown.store(true, Ordering::Relaxed);
        self.core.desk.emit(Event::Progress(Some(progress)));
        if self.core.has_time_to_spare() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }
}

impl Drop for Gauge {
    fn drop(&mut self) {
        if *self.is_shown.get_mut() {
            self.core.desk.emit(Event::Progress(None));
        }
    }
}

fn cannot_write(path: &Path, cause: &io::Error) -> String {
    format!("Cannot write {}: {cause}.", path.display())
}

fn copy_files(from: &Path, to: &Path) -> io::Result<()> {
    if from.join(SETTINGS).try_exists()? {
        fs::copy(from.join(SETTINGS), to.join(SETTINGS))?;
    }
    for folder in FOLDERS {
        let (from, to) = (from.join(folder), to.join(folder));
        if from.try_exists()? {
            fs::create_dir(&to)?;
            for file in fs::read_dir(from)? {
                let file = file?;
                if file.path().is_file() {
                    fs::copy(file.path(), to.join(file.file_name()))?;
                }
            }
        }
    }
    Ok(())
}
