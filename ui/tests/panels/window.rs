//! The real window's panels over the real service. Both run on one paused clock, a frame at a time.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use api::{ArchiveRequest, Dialog, Event, GalleryRequest, Request, Response, RunReport, Update};
use egui::{Key, Modifiers};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};
use scenarios::{Rig, Setup, get};
use tokio::runtime::Runtime;
use tokio::sync::broadcast;
use ui::{App, Call, Incoming, Transport};

const FRAME: Duration = Duration::from_millis(200);
const MOST_FRAMES: usize = 400;

pub struct Window {
    pub harness: Harness<'static, Option<App>>,
    pub rig: Rig,
    /// The path that the operator gives the next file dialog; `None` cancels it.
    pub dialog: Option<PathBuf>,
    calls: Receiver<Call>,
    inbox: Sender<Incoming>,
    events: broadcast::Receiver<Event>,
    pub runtime: Runtime,
}

struct Pipe(Sender<Call>, Receiver<Incoming>);

impl Transport for Pipe {
    fn send(&self, call: Call) {
        self.0.send(call).unwrap();
    }

    fn receive(&self) -> Option<Incoming> {
        self.1.try_recv().ok()
    }
}

impl Window {
    pub fn open() -> Self {
        Self::after(Setup::default(), async |rig| rig)
    }

    /// Opens on what `earlier` left behind. Until then, every question gets a yes.
    pub fn after(setup: Setup, earlier: impl AsyncFnOnce(Rig) -> Rig) -> Self {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_all().start_paused(true).build().unwrap();
        let rig = runtime.block_on(async { earlier(Rig::with(setup)).await });
        *rig.answer.lock() = None;

        let ((sent, calls), (inbox, received)) = (channel(), channel());
        let mut pipe = Some(Pipe(sent, received));
        let draw = move |ui: &mut egui::Ui, app: &mut Option<App>| match app {
            Some(app) => {
                app.receive(ui.ctx());
                app.ui(ui);
            }
            // Its fonts are there from the next frame on.
            None => *app = Some(App::new(ui.ctx(), Box::new(pipe.take().unwrap()))),
        };
        let harness = Harness::builder()
            .with_size([1280.0, 720.0])
            .with_step_dt(FRAME.as_secs_f32())
            .with_accessibility_check(false)
            .build_ui_state(draw, None);

        let events = rig.service.subscribe();
        let mut window = Self { harness, rig, dialog: None, calls, inbox, events, runtime };
        window.reset();
        window.frames(3);
        window
    }

    fn reset(&mut self) {
        self.reset_with(|_| ());
    }

    pub fn reset_with(&mut self, change: impl FnOnce(&mut api::Snapshot)) {
        let mut snapshot = get!(Snapshot, self.ask(Request::Snapshot));
        change(&mut snapshot);
        self.inbox.send(Incoming::Update(Update::Reset(snapshot))).unwrap();
    }

    /// Asks the service behind the window's back.
    pub fn ask(&self, request: Request) -> Response {
        self.runtime.block_on(self.rig.ask(request))
    }

    /// Runs a script behind the window's back, approving it.
    pub fn run(&mut self, script: &str) -> RunReport {
        *self.rig.answer.lock() = Some(api::Answer::Yes);
        let report = self.runtime.block_on(self.rig.run(script));
        *self.rig.answer.lock() = None;
        self.frames(3);
        report
    }

    pub fn frames(&mut self, count: usize) {
        for _ in 0..count {
            self.serve();
            self.harness.step();
        }
    }

    /// Gives the service the time of one frame.
    pub fn serve(&mut self) {
        for call in self.calls.try_iter() {
            let (service, inbox) = (self.rig.service.clone(), self.inbox.clone());
            let is_dialog = !matches!(call, Call::Service(_));
            let (request, picked) = match (call.clone(), self.dialog.take_if(|_| is_dialog)) {
                (Call::Service(request), _) => (Some(request), None),
                (Call::Dialog(Dialog::Export(run)), Some(file)) => {
                    (Some(Request::Archive(ArchiveRequest::Export { run, file })), None)
                }
                (Call::Dialog(Dialog::ExportMeasurement { file, channel }), Some(to)) => {
                    (Some(Request::Gallery(GalleryRequest::Export { file, channel, to })), None)
                }
                (_, path) => (None, path.map(|path| Response::Text(path.display().to_string()))),
            };
            self.runtime.spawn(async move {
                let answer = match request {
                    Some(request) => service.handle(request).await,
                    None => Ok(picked.unwrap_or(Response::Done)),
                };
                inbox.send(Incoming::Reply(call, answer))
            });
        }
        self.runtime.block_on(async { tokio::time::sleep(FRAME).await });
        loop {
            match self.events.try_recv() {
                Ok(event) => self.hear(event),
                Err(broadcast::error::TryRecvError::Lagged(_)) => {
                    self.events = self.rig.service.subscribe();
                    self.reset();
                }
                Err(_) => return,
            }
        }
    }

    pub fn hear(&self, event: Event) {
        self.inbox.send(Incoming::Update(Update::Event(event.into()))).unwrap();
    }

    /// How long the last frame was content to wait for the next.
    pub fn rests_for(&self) -> Duration {
        self.harness.output().viewport_output[&egui::ViewportId::ROOT].repaint_delay
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        for _ in 0..MOST_FRAMES {
            if holds(self) {
                return;
            }
            self.frames(1);
        }
        panic!("never {what}; the window shows {:#?}", self.texts());
    }

    /// Every label and field, as a screen reader would get it.
    pub fn texts(&self) -> Vec<String> {
        self.harness.query_all_by(|_| true).filter_map(|node| text_of(&node)).collect()
    }

    pub fn shows(&self, text: &str) -> bool {
        self.texts().iter().any(|shown| shown.contains(text))
    }

    /// Waits until some label holds `text`.
    #[track_caller]
    pub fn see(&mut self, text: &str) {
        self.until(&format!("showed {text:?}"), |window| window.shows(text));
    }

    /// The last widget with this label, its icon aside; failing that, the last that holds it.
    pub fn find(&self, label: &str) -> Option<Node<'_>> {
        let last = |fits: &dyn Fn(&str) -> bool| {
            let nodes = self.harness.query_all_by(|_| true);
            nodes.filter(|node| text_of(node).is_some_and(|text| fits(&text))).last()
        };
        last(&|text| text.rsplit("  ").next() == Some(label))
            .or_else(|| last(&|text| text.contains(label)))
    }

    /// Waits for the widget, and for as long as a person needs to see it.
    #[track_caller]
    pub fn click(&mut self, label: &str) {
        self.see(label);
        self.find(label).unwrap().scroll_to_me();
        self.frames(3);
        self.find(label).unwrap().click();
        self.frames(2);
    }

    pub fn drag(&mut self, from: egui::Pos2, to: egui::Pos2) {
        self.harness.hover_at(from);
        self.harness.drag_at(from);
        self.harness.hover_at(from.lerp(to, 0.5));
        self.harness.hover_at(to);
        self.harness.drop_at(to);
        self.frames(2);
    }

    /// Shows a panel of the rail.
    pub fn go_to(&mut self, page: &str) {
        self.harness.get_by_role_and_label(egui::accesskit::Role::Tab, page).click();
        self.frames(3);
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.frames(2);
    }

    /// Types into the field that has the focus.
    pub fn write(&mut self, text: &str) {
        self.harness.event(egui::Event::Text(text.into()));
        self.frames(2);
    }

    /// Sends a message in the conversation.
    pub fn say(&mut self, message: &str) {
        self.press(Modifiers::COMMAND, Key::L);
        self.write(message);
        self.press(Modifiers::NONE, Key::Enter);
    }
}

fn text_of(node: &Node) -> Option<String> {
    let node = node.accesskit_node();
    let is_whole = node.role() != egui::accesskit::Role::TextRun;
    node.label().or_else(|| node.value()).filter(|_| is_whole)
}
