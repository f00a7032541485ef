//! The dialogs in which the operator chooses files for the archive and the models.

use std::path::PathBuf;

use api::{ArchiveRequest, Choice, Error, ProviderRequest, ProviderResponse, Request, Response};
use rfd::{AsyncFileDialog, FileHandle};
use service::Service;
use tauri::State;

/// Answers as the request does, or with [`Response::Done`] if nothing was chosen.
#[tauri::command]
pub async fn choose(service: State<'_, Service>, choice: Choice) -> Result<Response, Error> {
    if choice == Choice::ModelFile {
        let dialog = AsyncFileDialog::new().set_title("Choose a model");
        let file = dialog.add_filter("GGUF", &["gguf"]).pick_file().await;
        return Ok(
            file.map_or(Response::Done, |it| Response::Text(it.path().display().to_string()))
        );
    }
    let Some(request) = ask(choice).await else { return Ok(Response::Done) };
    Ok(match service.handle(request).await? {
        Response::Provider(ProviderResponse::Carried { .. }) => {
            Response::Text("All models are in place and checked.".into())
        }
        response => response,
    })
}

/// A dialog has no parent, so it does not block the window and its Stop button.
async fn ask(choice: Choice) -> Option<Request> {
    let path = |file: FileHandle| PathBuf::from(file.path());
    let dialog = |title: &'static str| AsyncFileDialog::new().set_title(title);
    let folder = |title| async move { dialog(title).pick_folder().await.map(path) };
    Some(Request::Archive(match choice {
        Choice::ModelFile => return None,
        Choice::FetchModels => {
            let folder = folder("Fetch the models into").await?;
            return Some(ProviderRequest::FetchModels { folder }.into());
        }
        Choice::InstallModels => {
            let folder = folder("Install the models from").await?;
            return Some(ProviderRequest::InstallModels { folder }.into());
        }
        Choice::ImportFolder => ArchiveRequest::Import(vec![folder("Import a folder").await?]),
        Choice::Import => {
            let kinds = ["md", "markdown", "txt", "jsonl", "ndjson", "sxm", "dat"];
            let dialog = dialog("Import").add_filter("Notes and measurements", &kinds);
            ArchiveRequest::Import(dialog.pick_files().await?.into_iter().map(path).collect())
        }
        Choice::Watch => ArchiveRequest::Watch(Some(folder("Watch a folder").await?)),
        Choice::Export(run) => {
            let name = run.map_or("journal.md".into(), |run| format!("run-{run}.md"));
            let dialog = dialog("Export to a new .md or .jsonl file").set_file_name(name);
            let dialog =
                dialog.add_filter("Markdown", &["md"]).add_filter("JSON Lines", &["jsonl"]);
            ArchiveRequest::Export { run, file: path(dialog.save_file().await?) }
        }
        Choice::Backup => {
            let parent = folder("Back up into").await?;
            let now = jiff::tz::TimeZone::system().to_datetime(jiff::Timestamp::now());
            let name = now.strftime("tipwright-%Y-%m-%d-%H%M%S").to_string();
            ArchiveRequest::Backup(parent.join(name))
        }
    }))
}
