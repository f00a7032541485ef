//! The dialogs in which the operator chooses files for the archive.

use std::path::PathBuf;

use api::{ArchiveRequest, Choice, Error, Request, Response};
use rfd::{AsyncFileDialog, FileHandle};
use service::Service;
use tauri::State;

/// Answers as the request does, or with [`Response::Done`] if nothing was chosen.
#[tauri::command]
pub async fn choose(service: State<'_, Service>, choice: Choice) -> Result<Response, Error> {
    match ask(choice).await {
        Some(request) => service.handle(Request::Archive(request)).await,
        None => Ok(Response::Done),
    }
}

/// A dialog has no parent, so it does not block the window and its Stop button.
async fn ask(choice: Choice) -> Option<ArchiveRequest> {
    let path = |file: FileHandle| PathBuf::from(file.path());
    let dialog = |title| AsyncFileDialog::new().set_title(title);
    Some(match choice {
        Choice::Import => {
            let kinds = ["md", "markdown", "txt", "jsonl", "ndjson", "sxm", "dat"];
            let dialog = dialog("Import").add_filter("Notes and measurements", &kinds);
            ArchiveRequest::Import(dialog.pick_files().await?.into_iter().map(path).collect())
        }
        Choice::Watch => {
            ArchiveRequest::Watch(Some(path(dialog("Watch a folder").pick_folder().await?)))
        }
        Choice::Export(run) => {
            let name = run.map_or("journal.md".into(), |run| format!("run-{run}.md"));
            let dialog = dialog("Export to a new .md or .jsonl file").set_file_name(name);
            let dialog =
                dialog.add_filter("Markdown", &["md"]).add_filter("JSON Lines", &["jsonl"]);
            ArchiveRequest::Export { run, file: path(dialog.save_file().await?) }
        }
        Choice::Backup => {
            let parent = path(dialog("Back up into").pick_folder().await?);
            let now = jiff::tz::TimeZone::system().to_datetime(jiff::Timestamp::now());
            let name = now.strftime("tipwright-%Y-%m-%d-%H%M%S").to_string();
            ArchiveRequest::Backup(parent.join(name))
        }
    })
}
