//! One module a panel, and the pieces that several share.

mod banners;
mod bench;
mod charts;
mod conversation;
mod devices;
mod editor;
mod examples;
mod form;
mod instrument;
mod memory;
mod night;
mod progress;
mod rail;
mod recall;
mod review;
mod rules;
mod runs;
mod script;
mod settings;
mod status;
mod stretches;
mod thumbnail;

use api::{Dialog, EntryId, Error, Event, Request, Response, RunId};
use egui::{Button, Ui};

pub use banners::{banners_ui, toast_ui};
pub use conversation::Conversation;
pub use instrument::instrument_ui;
pub use rail::rail_ui;
pub use status::status_ui;

use crate::Call;
use crate::design::{icon, widgets};
use crate::state::{Calls, State};

/// The panels in the rail, from the top.
pub fn pages() -> Vec<Page> {
    vec![
        Page::of::<bench::Bench>(BENCH, icon::BENCH),
        Page::of::<runs::Runs>(RUNS, icon::RUNS),
        Page::of::<rules::Rules>("Rules", icon::RULES),
        Page::of::<script::Script>("Script", icon::SCRIPT),
        Page::of::<night::Night>("Night", icon::NIGHT),
        Page::of::<devices::Devices>("Devices", icon::DEVICES),
        Page::of::<memory::Memory>("Memory", icon::MEMORY),
        Page::of::<recall::Recall>("Recall", icon::SEARCH),
        Page::of::<settings::Settings>(SETTINGS, icon::SETTINGS),
    ]
}

pub const BENCH: &str = "Bench";
pub const RUNS: &str = "Runs";
const SETTINGS: &str = "Settings";

pub struct Page {
    pub name: &'static str,
    pub symbol: &'static str,
    pub panel: Box<dyn Panel>,
}

impl Page {
    fn of<P: Panel + Default + 'static>(name: &'static str, symbol: &'static str) -> Self {
        Self { name, symbol, panel: Box::<P>::default() }
    }
}

/// A panel keeps what only it needs. Shown or not, it hears all that the window hears.
pub trait Panel {
    fn ui(&mut self, ui: &mut Ui, view: &mut View);

    /// The window has just started, or has missed events.
    fn reset(&mut self, _calls: &mut Calls) {}

    fn event(&mut self, _event: &Event, _calls: &mut Calls) {}

    /// The answer to any panel's request. A failure that no panel takes, by returning true,
    /// becomes a toast.
    fn reply(&mut self, _asked: &Request, _answer: &Reply, _calls: &mut Calls) -> bool {
        false
    }

    /// Hears every link, among them the [`Link::Page`] that shows this panel.
    fn follow(&mut self, _link: &Link) {}

    /// How many things await the operator here.
    fn waiting(&self, _state: &State) -> usize {
        0
    }

    /// A chip or a caption for the bottom bar, which is always in view.
    fn status_ui(&mut self, _ui: &mut Ui, _view: &mut View) {}
}

pub type Reply = Result<Response, Error>;

/// What a panel may read, and the two ways in which it may act.
pub struct View<'a> {
    pub state: &'a State,
    pub calls: &'a mut Calls,
    pub links: &'a mut Vec<Link>,
}

impl View<'_> {
    /// The button is disabled without a call, and while the same one is under way. Returns whether
    /// the call was sent.
    fn send_ui(&mut self, ui: &mut Ui, button: Button, call: Option<impl Into<Call>>) -> bool {
        let call = call.map(Into::into).filter(|call| !self.calls.awaits(call.clone()));
        let is_clicked = ui.add_enabled(call.is_some(), button).clicked();
        call.filter(|_| is_clicked).map(|call| self.calls.send(call)).is_some()
    }

    fn dialog_ui(&mut self, ui: &mut Ui, symbol: &str, label: &str, dialog: Dialog) {
        self.send_ui(ui, widgets::button(widgets::labelled(symbol, label)), Some(dialog));
    }
}

/// A change within the window, made once the frame is drawn.
#[derive(Clone, PartialEq)]
pub enum Link {
    /// Shows the panel of this name.
    Page(&'static str),
    Run(RunId, Option<EntryId>),
    /// Shows a measurement file, named as [`api::GalleryRequest`] names it.
    File(String),
    /// Fills in the path of a model that the operator has chosen.
    ModelFile(String),
    /// Puts this in the message field, for the operator to edit and send.
    Compose(String),
    /// Good news, for a few seconds.
    Tell(String),
    DismissAlarms,
    DismissToast,
    /// Hands a message that started no run back to the conversation's text field.
    TakeUnsent,
}

/// Whether `key` went down in this frame with modifiers that fit. Holding it counts once.
fn first_press(ui: &Ui, key: egui::Key, fit: impl Fn(egui::Modifiers) -> bool) -> bool {
    ui.input(|input| {
        input.events.iter().any(|event| {
            matches!(event, egui::Event::Key { key: down, pressed: true, repeat: false, modifiers, .. }
                if *down == key && fit(*modifiers))
        })
    })
}
