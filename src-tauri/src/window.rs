//! The Tauri shell: it serves the embedded page and carries requests and events between the page
//! and the service. All that is drawn is in the `ui` crate.

mod dialogs;
mod refusal;

use std::borrow::Cow;

use api::{Connection, Error, Event, GalleryResponse, Request, Response, Update, failed};
use service::Service;
use tauri::ipc::{self, Channel, InvokeResponseBody, IpcResponse};
use tauri::utils::assets::{AssetKey, AssetsIter, CspHash};
use tauri::{AppHandle, Manager, RunEvent, State, Window, WindowEvent, Wry};
use tokio::sync::OnceCell;
use tokio::sync::broadcast::error::RecvError;

pub use self::refusal::show_refusal;
use crate::signal::Ending;

/// Shows the window until it is closed and the service has shut down. Needs the main thread.
pub fn open(service: Service, runtime: tokio::runtime::Handle) -> anyhow::Result<()> {
    // The toolkit would panic instead.
    anyhow::ensure!(
        has_display(),
        "there is no display to open the window on; `tipwright --help` lists the commands"
    );

    tauri::async_runtime::set(runtime);
    let app = tauri::Builder::default()
        .manage(service)
        .manage(Shutdown::new())
        .invoke_handler(tauri::generate_handler![request, follow, dialogs::dialog])
        .build(tauri::generate_context!(assets = Page))?;

    let handle = app.handle().clone();
    let interrupted = handle.clone();
    tauri::async_runtime::spawn(async move {
        if let Ok(asked_to_end) = crate::signal::termination() {
            shut_down(&interrupted, asked_to_end.await).await;
            interrupted.exit(0);
        }
    });
    app.run_return(|app, event| match event {
        // The window stays up meanwhile, with Withdraw in reach.
        RunEvent::WindowEvent { event: WindowEvent::CloseRequested { api, .. }, .. } => {
            api.prevent_close();
            tauri::async_runtime::spawn(close(app.clone()));
        }
        // An exit that cannot be put off, such as Quit on macOS.
        RunEvent::Exit => drop(tauri::async_runtime::block_on(shut_down(app, Ending::Closed))),
        _ => {}
    });
    if let Some(Some(trouble)) = handle.state::<Shutdown>().get() {
        eprintln!("{trouble}");
    }
    Ok(())
}

fn has_display() -> bool {
    let is_named = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|v| std::env::var_os(v).is_some());
    is_named || !cfg!(target_os = "linux")
}

/// Set once the service has shut down, to what went wrong if anything did.
type Shutdown = OnceCell<Option<String>>;

/// However often it is called, the service is shut down once and every caller waits for that.
async fn shut_down(app: &AppHandle, ending: Ending) -> Option<&str> {
    let once = app.state::<Shutdown>().inner().get_or_init(|| async {
        let service = app.state::<Service>();
        ending.announce(&service).await;
        let error = service.handle(Request::Shutdown).await.err()?;
        tracing::error!(%error, "shutting down");
        Some(format!("The stop was not confirmed, so check the instrument. {error}"))
    });
    once.await.as_deref()
}

async fn close(app: AppHandle) {
    if let Some(trouble) = shut_down(&app, Ending::Closed).await {
        let warning = rfd::AsyncMessageDialog::new().set_level(rfd::MessageLevel::Error);
        warning.set_title("Tipwright").set_description(trouble).show().await;
    }
    app.exit(0);
}

/// A measurement file travels as its bytes, and all else as JSON.
#[tauri::command]
async fn request(service: State<'_, Service>, request: Request) -> Result<ipc::Response, Error> {
    Ok(ipc::Response::new(match service.handle(request).await? {
        Response::Gallery(GalleryResponse::File(bytes)) => InvokeResponseBody::Raw(bytes),
        response => response.body().map_err(failed)?,
    }))
}

/// Scan rows travel as bytes, and all else as JSON.
fn encode(update: Update) -> tauri::Result<InvokeResponseBody> {
    if let Update::Event(event) = &update
        && let Event::ScanRows(rows) = &**event
    {
        return Ok(InvokeResponseBody::Raw(api::pack_rows(rows)));
    }
    update.body()
}

/// Feeds the page for as long as it listens. Subscribing comes before the snapshot, so an event may
/// repeat what the snapshot says but none is missed.
#[tauri::command]
async fn follow(service: State<'_, Service>, window: Window, feed: Channel) -> Result<(), Error> {
    let send = |update| {
        show_connection_in_title(&window, &update);
        let sent = encode(update).and_then(|body| feed.send(body));
        sent.map_err(|cause| failed(format!("the window cannot be reached: {cause}")))
    };
    loop {
        let mut events = service.subscribe();
        if let Response::Snapshot(snapshot) = service.handle(Request::Snapshot).await? {
            send(Update::Reset(snapshot))?;
        }
        loop {
            match events.recv().await {
                Ok(event) => send(Update::Event(event.into()))?,
                Err(RecvError::Lagged(_)) => break,
                Err(RecvError::Closed) => return Ok(()),
            }
        }
    }
}

/// So that a task bar, too, tells the simulator from the microscope.
fn show_connection_in_title(window: &Window, update: &Update) {
    let connection = match update {
        Update::Reset(snapshot) => &snapshot.connection,
        Update::Event(event) => match &**event {
            Event::Connection(connection) => connection,
            _ => return,
        },
    };
    let state = match connection {
        Connection::Connected(identity) if identity.simulated => "SIMULATED",
        Connection::Connected(_) => "LIVE",
        Connection::NotConnected | Connection::Lost(_) => "not connected",
    };
    if let Err(error) = window.set_title(&format!("Tipwright - {state}")) {
        tracing::warn!(%error, "setting the window's title");
    }
}

/// The page's files, compiled in.
struct Page;

static PAGE_FILES: [(&str, &[u8]); 5] = [
    ("/index.html", include_bytes!("../../ui/web/index.html")),
    ("/page.css", include_bytes!("../../ui/web/page.css")),
    ("/boot.js", include_bytes!("../../ui/web/boot.js")),
    ("/ui.js", include_bytes!(concat!(env!("OUT_DIR"), "/ui.js"))),
    ("/ui_bg.wasm", include_bytes!(concat!(env!("OUT_DIR"), "/ui_bg.wasm"))),
];

impl tauri::Assets<Wry> for Page {
    fn get(&self, key: &AssetKey) -> Option<Cow<'_, [u8]>> {
        PAGE_FILES.iter().find(|(path, _)| *path == key.as_ref()).map(|&(_, bytes)| bytes.into())
    }

    fn iter(&self) -> Box<AssetsIter<'_>> {
        Box::new(PAGE_FILES.iter().map(|&(path, bytes)| (path.into(), bytes.into())))
    }

    fn csp_hashes(&self, _html: &AssetKey) -> Box<dyn Iterator<Item = CspHash<'_>> + '_> {
        Box::new(std::iter::empty())
    }
}
