//! Bringing records in, and taking them out.

mod backup;
mod watch;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use api::{ArchiveRequest, Error, ImportReport, Response, RunId};
use memory::ExportFormat;

use crate::Core;
use crate::errors::{failed, usage};
use crate::new_file::fill_new_file;

impl Core {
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
        run.map(|run| self.find_run(run)).transpose()?;
        let entries =
            fill_new_file(file, |out| self.memory.export(run, format, out, file).map_err(failed))?;
        Ok(format!("Wrote {entries} entries to {name}."))
    }
}
