//! The dialogs for rules files and measurements. None has a parent, so none blocks the window and
//! its Stop button. Each answers [`Response::Done`] if no file was chosen.

use std::path::Path;

use api::{Error, GalleryRequest, Request, Response};
use rfd::AsyncFileDialog;
use service::Service;
use tauri::State;

use super::failed;

/// Answers as [`Request::ImportRules`] does.
#[tauri::command]
pub async fn import_rules(service: State<'_, Service>) -> Result<Response, Error> {
    let Some(file) = rules_dialog().set_title("Import rules").pick_file().await else {
        return Ok(Response::Done);
    };
    let text = tokio::task::block_in_place(|| crate::cli::read_file(file.path()))?;
    service.handle(Request::ImportRules { text }).await
}

/// Answers with the file's path.
#[tauri::command]
pub async fn export_rules(service: State<'_, Service>) -> Result<Response, Error> {
    let dialog = rules_dialog().set_title("Export rules").set_file_name("rules.txt");
    let Some(file) = dialog.save_file().await else {
        return Ok(Response::Done);
    };
    let Response::Text(text) = service.handle(Request::ExportRules).await? else {
        return Err(failed("the rules could not be exported".into()));
    };
    let path = file.path().display().to_string();
    match tokio::fs::write(file.path(), text).await {
        Ok(()) => Ok(Response::Text(path)),
        Err(cause) => Err(failed(format!("could not write {path}: {cause}"))),
    }
}

fn rules_dialog() -> AsyncFileDialog {
    AsyncFileDialog::new().add_filter("Text", &["txt"]).add_filter("All files", &["*"])
}

/// Answers with the file's path.
#[tauri::command]
pub async fn pick_measurement() -> Response {
    let dialog = AsyncFileDialog::new()
        .set_title("Open a measurement")
        .add_filter("Scans and spectra", &["sxm", "dat", "gsf", "SXM", "DAT"])
        .add_filter("All files", &["*"]);
    let path = dialog.pick_file().await.map(|file| file.path().display().to_string());
    path.map_or(Response::Done, Response::Text)
}

/// `shown` is a file and, for an image, a channel. Answers as [`GalleryRequest::Export`] does.
#[tauri::command]
pub async fn export_measurement(
    service: State<'_, Service>,
    shown: (String, Option<String>),
) -> Result<Response, Error> {
    let (file, channel) = shown;
    let name = Path::new(&file).with_extension(if channel.is_some() { "png" } else { "csv" });
    let dialog = AsyncFileDialog::new()
        .set_title("Export to a new .png, .gsf or .csv file")
        .set_file_name(name.file_name().unwrap_or_default().to_string_lossy());
    let Some(to) = dialog.save_file().await else { return Ok(Response::Done) };
    let export = GalleryRequest::Export { file, channel, to: to.path().into() };
    service.handle(Request::Gallery(export)).await
}
