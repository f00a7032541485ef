//! `import`, `watch`, `export` and `backup`.

use std::path::PathBuf;

use api::{ArchiveRequest, Request, Response, RunId, usage};

use super::Result;
use super::exit::Exit;
use super::output::{Output, note};
use super::session::Session;

#[derive(clap::Subcommand)]
pub enum ArchiveCommand {
    /// Add conversations, notebooks and the headers of data files to the archive
    Import {
        /// .jsonl, .md and .txt files of up to 64 MB, .sxm and .dat files, or folders of them
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Import the files that appear in a folder, until Ctrl-C; the window goes on with it
    Watch {
        /// [default: the one chosen before]
        folder: Option<PathBuf>,
        /// Watch no folder from now on
        #[arg(long, conflicts_with = "folder")]
        off: bool,
    },
    /// Write everything on record, or one run, to a new .md or .jsonl file
    Export {
        file: PathBuf,
        #[arg(long, value_name = "N")]
        run: Option<u32>,
    },
    /// Copy the journal, settings and scans to a new folder, even while the window is open
    Backup { folder: PathBuf },
}

impl ArchiveCommand {
    pub fn writes(&self) -> bool {
        matches!(self, Self::Import { .. } | Self::Watch { .. })
    }

    pub async fn carry_out(self, session: &mut Session, output: &mut Output) -> Result<Exit> {
        let follows = matches!(self, Self::Watch { off: false, .. });
        let request = match self {
            Self::Import { paths } => ArchiveRequest::Import(paths),
            Self::Watch { folder: None, off: false } => ArchiveRequest::Watched,
            Self::Watch { folder, .. } => ArchiveRequest::Watch(folder),
            Self::Export { file, run } => ArchiveRequest::Export { run: run.map(RunId), file },
            Self::Backup { folder } => ArchiveRequest::Backup(folder),
        };
        let response = session.ask(Request::Archive(request)).await?;
        match &response {
            Response::Watched(None) if follows => return Err(usage("Name a folder to watch.")),
            Response::Imported(report) if report.files == 0 && !report.problems.is_empty() => {
                return Err(usage(report.problems.join("\n")));
            }
            response => output.response(response)?,
        }
        if follows {
            note("Ctrl-C ends it.");
            session.ask(Request::Archive(ArchiveRequest::KeepUp)).await?;
        }
        Ok(Exit::of(&response))
    }
}
