//! The entry point in Tauri's webview, and the transport over its commands.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use api::{Error, Event, GalleryResponse, Response, Update, failed};
use eframe::web::storage::{local_storage_get, local_storage_set};
use eframe::web_sys::HtmlCanvasElement;
use eframe::web_sys::js_sys::{ArrayBuffer, JSON, Object, Reflect, Uint8Array};
use egui::Theme;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::{App, Call, Incoming, Transport};

const THEME_KEY: &str = "theme";

#[wasm_bindgen(js_namespace = ["window", "__TAURI__", "core"])]
extern "C" {
    #[wasm_bindgen(catch)]
    async fn invoke(command: &str, arguments: JsValue) -> Result<JsValue, JsValue>;

    type Channel;

    #[wasm_bindgen(constructor)]
    fn new(on_message: JsValue) -> Channel;
}

#[wasm_bindgen]
pub async fn start(canvas: HtmlCanvasElement) -> Result<(), JsValue> {
    let options = eframe::WebOptions::default();
    let create = |context: &eframe::CreationContext<'_>| {
        let ctx = &context.egui_ctx;
        let is_light = local_storage_get(THEME_KEY).is_some_and(|name| name == "light");
        let theme = Theme::from_dark_mode(!is_light);
        ctx.set_theme(theme);
        let app = App::new(ctx, Box::new(Shell::follow(ctx.clone())));
        Ok(Box::new(Page { app, theme }) as Box<dyn eframe::App>)
    };
    eframe::WebRunner::new().start(canvas.clone(), options, Box::new(create)).await?;
    canvas.focus()
}

struct Page {
    app: App,
    theme: Theme,
}

impl eframe::App for Page {
    fn logic(&mut self, ctx: &egui::Context, _frame: &mut eframe::Frame) {
        self.app.receive(ctx);
    }

    fn ui(&mut self, ui: &mut egui::Ui, _frame: &mut eframe::Frame) {
        self.app.ui(ui);
        let theme = ui.ctx().theme();
        if std::mem::replace(&mut self.theme, theme) != theme {
            local_storage_set(THEME_KEY, if theme == Theme::Light { "light" } else { "dark" });
        }
    }
}

#[derive(Clone)]
struct Shell {
    ctx: egui::Context,
    inbox: Rc<RefCell<VecDeque<Incoming>>>,
}

impl Shell {
    fn follow(ctx: egui::Context) -> Self {
        let shell = Self { ctx, inbox: Rc::default() };
        let (listener, caller) = (shell.clone(), shell.clone());
        let on_update = Closure::<dyn Fn(JsValue)>::new(move |update| {
            listener.deliver(read_update(&update).map_or_else(Incoming::Fault, Incoming::Update));
        });
        spawn_local(async move {
            let feed = Channel::new(on_update.into_js_value());
            if let Err(error) = call("follow", "feed", &feed).await {
                caller.deliver(Incoming::Fault(error.message));
            }
        });
        shell
    }

    /// Streams are drawn in batches: without a graphics card, each frame is dear.
    fn deliver(&self, incoming: Incoming) {
        let delay_ms = match &incoming {
            Incoming::Update(Update::Event(event)) => match **event {
                Event::Readings { .. } => 400,
                Event::ScanRows(_) | Event::Delta { .. } => 150,
                _ => 20,
            },
            _ => 20,
        };
        self.inbox.borrow_mut().push_back(incoming);
        self.ctx.request_repaint_after(Duration::from_millis(delay_ms));
    }
}

impl Transport for Shell {
    fn send(&self, asked: Call) {
        let shell = self.clone();
        spawn_local(async move {
            let result = perform(&asked).await;
            shell.deliver(Incoming::Reply(asked, result));
        });
    }

    fn receive(&self) -> Option<Incoming> {
        self.inbox.borrow_mut().pop_front()
    }
}

fn read_update(update: &JsValue) -> Result<Update, String> {
    let Some(bytes) = bytes_of(update) else { return from_js(update) };
    let rows = api::unpack_rows(&bytes).ok_or("unreadable scan rows")?;
    Ok(Update::Event(Event::ScanRows(rows).into()))
}

async fn perform(asked: &Call) -> Result<Response, Error> {
    let answer = match asked {
        Call::Service(request) => call("request", "request", &to_js(request)?).await?,
        Call::Dialog(dialog) => call("dialog", "dialog", &to_js(dialog)?).await?,
    };
    match bytes_of(&answer) {
        Some(bytes) => Ok(Response::Gallery(GalleryResponse::File(bytes))),
        None => from_js(&answer).map_err(failed),
    }
}

/// Some webviews hand raw bytes over as a list of numbers. No other message is a list.
fn bytes_of(value: &JsValue) -> Option<Vec<u8>> {
    let is_raw = value.is_instance_of::<ArrayBuffer>() || value.is_array();
    is_raw.then(|| Uint8Array::new(value).to_vec())
}

async fn call(command: &str, parameter: &str, value: &JsValue) -> Result<JsValue, Error> {
    let arguments = Object::new();
    Reflect::set(&arguments, &parameter.into(), value).map_err(|e| thrown(&e))?;
    invoke(command, arguments.into()).await.map_err(|e| thrown(&e))
}

fn to_js(value: &impl serde::Serialize) -> Result<JsValue, Error> {
    let json = serde_json::to_string(value).map_err(failed)?;
    JSON::parse(&json).map_err(|e| thrown(&e))
}

fn from_js<T: DeserializeOwned>(value: &JsValue) -> Result<T, String> {
    let json = JSON::stringify(value).ok().and_then(|json| json.as_string()).unwrap_or_default();
    serde_json::from_str(&json).map_err(|cause| format!("unreadable message: {cause}"))
}

/// The service's own error, or else whatever Tauri or the webview threw.
fn thrown(value: &JsValue) -> Error {
    from_js(value)
        .unwrap_or_else(|_| failed(value.as_string().unwrap_or_else(|| format!("{value:?}"))))
}
