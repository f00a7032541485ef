//! One module a panel, and the pieces that several share.

mod archive;
mod banners;
mod bench;
mod conversation;
mod instrument;
mod long_term;
mod memory;
mod review;
mod rules;
mod runs;
mod script;
mod search;
mod status;

use api::{EntryId, RunId};

pub use banners::{banners_ui, toast_ui};
pub use bench::Bench;
pub use conversation::Conversation;
pub use instrument::instrument_ui;
pub use memory::memory_ui;
pub use rules::{Rules, rules_awaiting_operator};
pub use runs::Runs;
pub use script::Script;
pub use search::Search;
pub use status::status_ui;

use crate::state::{Calls, State};

/// What a panel may read, and the two ways in which it may act.
pub struct View<'a> {
    pub state: &'a State,
    pub calls: &'a mut Calls,
    pub links: &'a mut Vec<Link>,
}

/// A change within the window, made once the frame is drawn.
#[derive(Clone, Copy)]
pub enum Link {
    Tab(Tab),
    Run(RunId, Option<EntryId>),
    DismissAlarms,
    DismissToast,
    /// Hands a message that started no run back to the conversation's text field.
    TakeUnsent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    Bench,
    Runs,
    Rules,
    Script,
    Memory,
    Search,
}

/// Whether `key` went down in this frame with modifiers that fit. Holding it counts once.
fn first_press(ui: &egui::Ui, key: egui::Key, fit: impl Fn(egui::Modifiers) -> bool) -> bool {
    ui.input(|input| {
        input.events.iter().any(|event| {
            matches!(event, egui::Event::Key { key: down, pressed: true, repeat: false, modifiers, .. }
                if *down == key && fit(*modifiers))
        })
    })
}
