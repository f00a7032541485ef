//! The system's file dialogs. None has a parent, so none blocks the window and its Stop button.

use std::path::{Path, PathBuf};

use api::{
    ArchiveRequest, Dialog, Error, GalleryRequest, ProviderRequest, ProviderResponse, Request,
    Response, failed,
};
use rfd::{AsyncFileDialog, FileHandle};
use service::Service;
use tauri::State;

#[tauri::command]
pub async fn dialog(service: State<'_, Service>, dialog: Dialog) -> Result<Response, Error> {
    let paths: Vec<PathBuf> =
        ask(&dialog).await.iter().flatten().map(|it| it.path().into()).collect();
    let Some(path) = paths.first().cloned() else { return Ok(Response::Done) };
    let request = match dialog {
        Dialog::Import | Dialog::ImportFolder => Request::Archive(ArchiveRequest::Import(paths)),
        Dialog::Watch => Request::Archive(ArchiveRequest::Watch(Some(path))),
        Dialog::Export(run) => Request::Archive(ArchiveRequest::Export { run, file: path }),
        Dialog::Backup => Request::Archive(ArchiveRequest::Backup(path.join(backup_name()))),
        Dialog::ImportRules => Request::ImportRules {
            text: tokio::task::block_in_place(|| crate::cli::read_file(&path))?,
        },
        Dialog::ExportRules => return export_rules(&service, &path).await,
        Dialog::FetchModels => ProviderRequest::FetchModels { folder: path }.into(),
        Dialog::InstallModels => ProviderRequest::InstallModels { folder: path }.into(),
        Dialog::ExportMeasurement { file, channel } => {
            Request::Gallery(GalleryRequest::Export { file, channel, to: path })
        }
        Dialog::PickMeasurement | Dialog::PickModel => {
            return Ok(Response::Text(path.display().to_string()));
        }
    };
    Ok(match service.handle(request).await? {
        Response::Provider(ProviderResponse::Carried { .. }) => {
            Response::Text("All models are in place and checked.".into())
        }
        response => response,
    })
}

/// `None` if the operator cancels.
async fn ask(dialog: &Dialog) -> Option<Vec<FileHandle>> {
    let titled = |title: &str| AsyncFileDialog::new().set_title(title);
    let rules = |title| titled(title).add_filter("Text", &["txt"]).add_filter("All files", &["*"]);
    let chosen = match dialog {
        Dialog::Import => {
            let kinds = ["md", "markdown", "txt", "jsonl", "ndjson", "sxm", "dat"];
            return titled("Import")
                .add_filter("Notes and measurements", &kinds)
                .pick_files()
                .await;
        }
        Dialog::ImportFolder => titled("Import a folder").pick_folder().await,
        Dialog::Watch => titled("Watch a folder").pick_folder().await,
        Dialog::Export(run) => {
            let name = run.map_or("journal.md".into(), |run| format!("run-{run}.md"));
            let named = titled("Export to a new .md or .jsonl file").set_file_name(name);
            named
                .add_filter("Markdown", &["md"])
                .add_filter("JSON Lines", &["jsonl"])
                .save_file()
                .await
        }
        Dialog::Backup => titled("Back up into").pick_folder().await,
        Dialog::ImportRules => rules("Import rules").pick_file().await,
        Dialog::ExportRules => rules("Export rules").set_file_name("rules.txt").save_file().await,
        Dialog::FetchModels => titled("Fetch the models into").pick_folder().await,
        Dialog::InstallModels => titled("Install the models from").pick_folder().await,
        Dialog::ExportMeasurement { file, channel } => {
            let name =
                Path::new(file).with_extension(if channel.is_some() { "png" } else { "csv" });
            let name = name.file_name().unwrap_or_default().to_string_lossy();
            titled("Export to a new .png, .gsf or .csv file").set_file_name(name).save_file().await
        }
        Dialog::PickMeasurement => {
            let kinds = ["sxm", "dat", "gsf", "SXM", "DAT"];
            let filtered = titled("Open a measurement").add_filter("Scans and spectra", &kinds);
            filtered.add_filter("All files", &["*"]).pick_file().await
        }
        Dialog::PickModel => {
            titled("Choose a model").add_filter("GGUF", &["gguf"]).pick_file().await
        }
    };
    chosen.map(|file| vec![file])
}

/// The dialog has asked whether to replace a file of that name.
async fn export_rules(service: &Service, file: &Path) -> Result<Response, Error> {
    let Response::Text(rules) = service.handle(Request::ExportRules).await? else {
        return Err(failed("The rules could not be exported."));
    };
    let name = file.display();
    tokio::fs::write(file, rules)
        .await
        .map_err(|cause| failed(format!("Cannot write {name}: {cause}.")))?;
    Ok(Response::Text(format!("Saved {name}")))
}

fn backup_name() -> String {
    let now = jiff::tz::TimeZone::system().to_datetime(jiff::Timestamp::now());
    now.strftime("tipwright-%Y-%m-%d-%H%M%S").to_string()
}
