//! Writing the page about a run or a night, and showing it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use api::{Error, Span};
use routines::report;

use crate::errors::{failed, of_routines};
use crate::{Core, write_new_file};

pub const REPORTS_FOLDER: &str = "reports";

impl Core {
    pub(super) async fn report(
        self: &Arc<Self>,
        span: Span,
        file: Option<PathBuf>,
    ) -> Result<PathBuf, Error> {
        let now = match self.executor_if_connected() {
            Some(executor) => executor.instrument().state().await.ok().map(|it| it.settings()),
            None => None,
        };
        self.off_thread(move |core| {
            let runs = report::runs_in(core.journal(), span).map_err(of_routines)?;
            let now = now.filter(|_| runs.iter().any(|run| run.instrument == core.parts.address));
            let page = report::page(core.journal(), &runs, now).map_err(of_routines)?;
            let stem = match (span, runs.last()) {
                (Span::Run(run), _) => format!("run{:04}", run.0),
                (Span::Night, last) => format!("night-to-run{:04}", last.map_or(0, |run| run.id.0)),
            };
            let folder = core.journal().folder().join(REPORTS_FOLDER);
            let path = file.map_or_else(|| unused_name(&folder, &stem), Ok);
            let path =
                path.map_err(|cause| failed(format!("Cannot use {}: {cause}.", folder.display())))?;
            write_new_file(&path, page).map_err(failed)?;
            Ok(path)
        })
        .await
    }

    pub(super) async fn show_report(self: &Arc<Self>, span: Span) -> Result<PathBuf, Error> {
        let file = self.report(span, None).await?;
        let page = file.clone();
        match self.desk.alerts.on_host(move |host| host.show(&page)).await {
            Some(Err(cause)) => {
                Err(failed(format!("Wrote {}, but cannot open it: {cause}.", file.display())))
            }
            _ => Ok(file),
        }
    }
}

/// An earlier report holds the tip's state as it was then, so it stays.
fn unused_name(folder: &Path, stem: &str) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    let (mut path, mut number) = (folder.join(format!("{stem}.html")), 1);
    while path.try_exists()? {
        number += 1;
        path = folder.join(format!("{stem}-{number}.html"));
    }
    Ok(path)
}
