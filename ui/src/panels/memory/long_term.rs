//! Sensory, short-term and long-term memory, and the operator's say in them.

use api::{
    LongTermRequest, LongTermResponse, Memo, MemoId, MemoState, MemoView, MemoryStages, Request,
    Response, Wording,
};
use egui::{Label, TextEdit, Ui};

use super::turns::turns_ui;
use crate::design::tokens::{Font, Palette, space};
use crate::design::{icon, text, widgets};
use crate::panels::{Link, Reply, View, form, progress};
use crate::state::Fetched;

const SLEEP: Request = Request::LongTerm(LongTermRequest::Sleep);

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    Sensory,
    ShortTerm,
    #[default]
    LongTerm,
}

#[derive(Default)]
pub struct Stages {
    shown: Stage,
    /// The memo that is being corrected, and the text so far.
    draft: Option<(MemoId, String)>,
    /// How many memos are shown, once the operator has asked for older ones.
    limit: Option<u32>,
    stages: Fetched,
    memos: Fetched,
    can_undo: bool,
}

impl Stages {
    pub fn refresh(&mut self) {
        self.stages.refresh();
        self.memos.refresh();
    }

    /// A draft stays until its memo is corrected, so that a refusal does not lose it.
    pub fn reply(&mut self, asked: &Request, answer: &Reply) -> bool {
        use LongTermRequest::{Correct, Restore, Retract, Sleep, UndoSleep};
        if let Request::LongTerm(
            change @ (Sleep | UndoSleep | Correct { .. } | Retract(_) | Restore(_)),
        ) = asked
        {
            self.refresh();
            self.draft.take_if(|_| answer.is_ok() && matches!(change, Correct { .. }));
        }
        if let Ok(Response::LongTerm(LongTermResponse::Stages(stages))) = answer {
            self.can_undo = stages.can_undo;
        }
        self.stages.take(asked, answer) || self.memos.take(asked, answer)
    }

    /// Right to left.
    pub fn buttons_ui(&self, ui: &mut Ui, view: &mut View) {
        let is_asleep = view.calls.awaits(SLEEP);
        let label =
            widgets::labelled(icon::DARK, if is_asleep { "Sleeping…" } else { "Sleep now" });
        let sleep = ui.add_enabled(!view.state.is_busy(), widgets::primary_button(ui, label));
        if sleep.on_hover_text("It also sleeps by itself when the bench is idle").clicked() {
            view.calls.send_once(SLEEP);
        }
        let can_undo = self.can_undo;
        let undo = widgets::button(widgets::labelled(icon::UNDO, "Undo sleep"));
        if ui.add_enabled(can_undo, undo).clicked() {
            view.calls.send_once(Request::LongTerm(LongTermRequest::UndoSleep));
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        let stages = match self.stages.get(Request::LongTerm(LongTermRequest::Stages), view.calls) {
            Some(Ok(Response::LongTerm(LongTermResponse::Stages(stages)))) => &stages.clone(),
            Some(Err(error)) => return widgets::error(ui, &error.message),
            _ => return,
        };
        self.tiles_ui(ui, stages);
        progress::work_ui(ui, view);
        if stages.unread > 0 {
            let unread = text::count(stages.unread as usize, "turn");
            text::caption(
                ui,
                format!("{unread} not yet read. Memory reads when the bench is idle."),
            );
        }
        match self.shown {
            Stage::Sensory => turns_ui(ui, &stages.sensory),
            Stage::ShortTerm => turns_ui(ui, &stages.short_term),
            Stage::LongTerm => self.memos_ui(ui, stages, view),
        }
    }

    fn tiles_ui(&mut self, ui: &mut Ui, stages: &MemoryStages) {
        let palette = Palette::of(ui);
        let tiles = [
            (Stage::Sensory, "1 · Sensory", stages.sensory.len(), "turn", "Filler is dropped"),
            (
                Stage::ShortTerm,
                "2 · Short-term",
                stages.short_term.len(),
                "turn",
                "Grouped by topic",
            ),
            (
                Stage::LongTerm,
                "3 · Long-term",
                stages.memos as usize,
                "memo",
                "Newer facts supersede older",
            ),
        ];
        ui.columns(tiles.len(), |columns| {
            for (ui, (stage, name, count, noun, about)) in columns.iter_mut().zip(tiles) {
                let outline = if stage == self.shown { palette.accent } else { palette.border };
                let frame = widgets::card_frame(ui).stroke((1.0, outline));
                let tile = widgets::clickable(ui, frame, |ui| {
                    form::figure_ui(ui, name, count, &text::plural(count, noun));
                    text::caption(ui, about);
                });
                if tile.clicked() {
                    self.shown = stage;
                }
            }
        });
    }

    fn memos_ui(&mut self, ui: &mut Ui, stages: &MemoryStages, view: &mut View) {
        let request = self.limit.map(|limit| Request::LongTerm(LongTermRequest::Memos { limit }));
        let memos = match request.and_then(|request| self.memos.get(request, view.calls)) {
            Some(Ok(Response::LongTerm(LongTermResponse::Memos(memos)))) => with_successors(memos),
            _ => stages.long_term.clone(),
        };
        if memos.is_empty() {
            let message = "What you say and measure becomes memos here, once memory has slept.";
            return widgets::empty(ui, 240.0, icon::MEMORY, message);
        }
        for topic in memos.chunk_by(|a, b| a.memo.topic == b.memo.topic).rev() {
            widgets::card(ui, |ui| {
                text::overline(ui, &topic[0].memo.topic.title);
                for memo in topic.iter().rev() {
                    text::well(ui, |ui| self.memo_ui(ui, memo, &memos, view));
                }
            });
        }
        if memos.len() < stages.memos as usize
            && ui.add(widgets::button("Show older memos")).clicked()
        {
            self.limit = Some(2 * memos.len() as u32);
        }
    }

    fn memo_ui(&mut self, ui: &mut Ui, shown: &MemoView, all: &[MemoView], view: &mut View) {
        let (palette, MemoView { memo, replaced_by }) = (Palette::of(ui), shown);
        ui.spacing_mut().item_spacing.y = 2.0;
        let summary = Font::Body.text(&memo.summary);
        let is_current = memo.state == MemoState::Current;
        let summary =
            if is_current { summary } else { summary.color(palette.faint).strikethrough() };
        ui.add(Label::new(summary).wrap());
        if let Some((successor, summary)) = memo.successor.zip(replaced_by.as_ref()) {
            widgets::note(ui, palette.caution, icon::NEXT, |ui| {
                text::muted(ui, format!("Replaced by memo {successor}: {summary}"));
            });
        }
        let earlier = all.iter().filter(|other| other.memo.successor == Some(memo.id));
        let earlier: Vec<_> = earlier.map(|other| other.memo.id.to_string()).collect();
        let (links, calls) = (&mut *view.links, &mut *view.calls);
        let facts = |ui: &mut Ui| {
            text::caption(
                ui,
                format!("Memo {} · {}", memo.id, text::date_and_time(memo.origin.at)),
            );
            if let Some(run) = memo.origin.run
                && ui.link(Font::Caption.text(format!("Run {run}"))).clicked()
            {
                links.push(Link::Run(run, Some(memo.origin.entry)));
            }
            chips_ui(ui, memo, &earlier);
        };
        widgets::row(ui, facts, |ui| {
            if let Some(request) = self.memo_buttons_ui(ui, memo) {
                calls.send_once(Request::LongTerm(request));
            }
        });
        if let Some(request) = self.correction_ui(ui, memo.id) {
            calls.send_once(Request::LongTerm(request));
        }
    }

    fn memo_buttons_ui(&mut self, ui: &mut Ui, memo: &Memo) -> Option<LongTermRequest> {
        let mut is_clicked = |symbol, verb: &str| {
            widgets::icon_button(ui, symbol, &format!("{verb} memo {}", memo.id), false).clicked()
        };
        if matches!(memo.state, MemoState::Current | MemoState::Superseded) {
            if is_clicked(icon::TRASH, "Retract") {
                return Some(LongTermRequest::Retract(memo.id));
            }
            if is_clicked(icon::EDIT, "Correct") {
                self.draft = Some((memo.id, memo.words.clone()));
            }
        }
        let can_restore = !matches!(memo.state, MemoState::Current | MemoState::Corrected);
        (can_restore && is_clicked(icon::UNDO, "Restore"))
            .then_some(LongTermRequest::Restore(memo.id))
    }

    fn correction_ui(&mut self, ui: &mut Ui, id: MemoId) -> Option<LongTermRequest> {
        let (_, typed) = self.draft.as_mut().filter(|(corrected, _)| *corrected == id)?;
        ui.spacing_mut().item_spacing.y = space::S;
        ui.add(widgets::field(TextEdit::singleline(typed), "What it should say"));
        let text = typed.clone();
        widgets::controls(ui, |ui| {
            let save = ui.add_enabled(!text.trim().is_empty(), widgets::primary_button(ui, "Save"));
            if ui.add(widgets::button("Cancel")).clicked() {
                self.draft = None;
            }
            save.clicked().then_some(LongTermRequest::Correct { id, text })
        })
    }
}

fn with_successors(memos: &[Memo]) -> Vec<MemoView> {
    let summary = |id| memos.iter().find(|memo| memo.id == id).map(|memo| memo.summary.clone());
    let view = |memo: &Memo| MemoView {
        memo: memo.clone(),
        replaced_by: memo.successor.and_then(summary),
    };
    memos.iter().map(view).collect()
}

fn chips_ui(ui: &mut Ui, memo: &Memo, replaced: &[String]) {
    let palette = Palette::of(ui);
    ui.spacing_mut().item_spacing.x = space::XS;
    widgets::chip(ui, palette.muted, memo.kind.to_string());
    if memo.state != MemoState::Current {
        let when = memo.revised_at.map(|at| format!(" {}", text::date_and_time(at)));
        widgets::chip(ui, palette.caution, format!("{}{}", memo.state, when.unwrap_or_default()));
    }
    if !replaced.is_empty() {
        widgets::chip(
            ui,
            palette.good,
            format!("replaces {}", replaced[..replaced.len().min(4)].join(", ")),
        );
    }
    if memo.wording == Wording::Model {
        widgets::chip(ui, palette.muted, "in a model's words");
    }
    widgets::simulated_chip(ui, memo.origin.simulated);
}
