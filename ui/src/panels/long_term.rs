//! Sensory, short-term and long-term memory, and the operator's say in them.

use api::{LongTermRequest, MemoId, MemoState, MemoView, MemoryStages, Request, Turn, Wording};
use egui::text::LayoutJob;
use egui::{Label, TextEdit, Ui};

use super::{Link, View};
use crate::design::tokens::{Font, Palette, space};
use crate::design::{icon, text, widgets};

const SLEEP: Request = Request::LongTerm(LongTermRequest::Sleep);

/// The memo that is being corrected, and the text so far.
#[derive(Clone)]
struct Draft(MemoId, String);

pub fn long_term_ui(ui: &mut Ui, view: &mut View) {
    let state = view.state;
    let stages = state.long_term.stages.as_ref();
    if view.state.long_term.is_stale {
        view.calls.send_once(Request::LongTerm(LongTermRequest::Stages));
    }
    let heading = |ui: &mut Ui| {
        text::strong(ui, "Long-term memory");
        text::caption(ui, "It sleeps when the bench is idle, and wakes for any run.");
    };
    widgets::row(ui, heading, |ui| {
        let is_asleep = view.calls.awaits(SLEEP);
        let label =
            widgets::labelled(icon::DARK, if is_asleep { "Sleeping…" } else { "Sleep now" });
        if ui.add_enabled(!view.state.is_busy(), widgets::button(label)).clicked() {
            view.calls.send_once(SLEEP);
        }
        let can_undo = matches!(stages, Some(Ok(stages)) if stages.can_undo);
        let undo = widgets::button(widgets::labelled(icon::UNDO, "Undo sleep"));
        if ui.add_enabled(can_undo, undo).clicked() {
            view.calls.send_once(Request::LongTerm(LongTermRequest::UndoSleep));
        }
    });
    super::archive::progress_ui(ui, view);
    match stages {
        None => {}
        Some(Err(cause)) => widgets::error(ui, cause),
        Some(Ok(stages)) => stages_ui(ui, stages, view),
    }
}

fn stages_ui(ui: &mut Ui, stages: &MemoryStages, view: &mut View) {
    if stages.unread > 0 {
        text::caption(
            ui,
            format!("Not yet read: {}.", text::count(stages.unread as usize, "turn")),
        );
    }
    let header = |name: &'static str, count: String| {
        move |ui: &mut Ui| {
            text::strong(ui, name);
            text::caption(ui, count);
        }
    };
    for (name, turns) in [("Sensory", &stages.sensory), ("Short-term", &stages.short_term)] {
        widgets::fold(ui, name, header(name, text::count(turns.len(), "turn")), |ui| {
            text::caption(ui, "The filter dropped the dimmed words. The archive keeps them.");
            for topic in turns.chunk_by(|a, b| a.topic == b.topic) {
                topic[0].topic.iter().for_each(|topic| drop(text::overline(ui, &topic.title)));
                topic.iter().for_each(|turn| turn_ui(ui, turn));
            }
        });
    }
    let mut count = text::count(stages.memos as usize, "memo");
    if stages.long_term.len() < stages.memos as usize {
        count += &format!(", of which these are the newest {}", stages.long_term.len());
    }
    widgets::fold(ui, "memos", header("Long-term", count), |ui| {
        for topic in stages.long_term.chunk_by(|a, b| a.memo.topic == b.memo.topic).rev() {
            text::overline(ui, &topic[0].memo.topic.title);
            topic.iter().rev().for_each(|memo| memo_ui(ui, memo, view));
        }
    });
}

fn turn_ui(ui: &mut Ui, turn: &Turn) {
    let (palette, said) = (Palette::of(ui), turn.entry.body.to_string());
    let (mut job, mut start) = (LayoutJob::default(), 0);
    let mut append = |part: Option<&str>, color| {
        job.append(part.unwrap_or_default(), 0.0, text::format(Font::Body, color));
    };
    for word in &turn.dropped {
        append(said.get(start..word.start), palette.text);
        append(said.get(word.clone()), palette.faint);
        start = word.end;
    }
    append(said.get(start..), palette.text);
    ui.add(Label::new(job).wrap());
}

fn memo_ui(ui: &mut Ui, MemoView { memo, replaced_by }: &MemoView, view: &mut View) {
    let palette = Palette::of(ui);
    let key = egui::Id::unique("memo draft");
    let draft = ui.data(|data| data.get_temp::<Draft>(key)).filter(|draft| draft.0 == memo.id);
    let (mut asked, mut opens_run) = (None, false);
    text::well(ui, |ui| {
        ui.spacing_mut().item_spacing.y = space::XS;
        let facts = |ui: &mut Ui| {
            text::strong(ui, format!("Memo {}", memo.id));
            widgets::chip(ui, palette.muted, memo.kind.to_string());
            if memo.state != MemoState::Current {
                widgets::chip(ui, palette.caution, memo.state.to_string());
            }
            if memo.wording == Wording::Model {
                widgets::chip(ui, palette.muted, "in a model's words");
            }
            widgets::simulated_chip(ui, memo.origin.simulated);
            text::caption(ui, text::date_and_time(memo.origin.at));
            if let Some(run) = memo.origin.run {
                opens_run = ui.add(widgets::quiet_button(ui, format!("Run {run}"))).clicked();
            }
        };
        widgets::row(ui, facts, |ui| {
            let is_clicked =
                |ui: &mut Ui, label| ui.add(widgets::quiet_button(ui, label)).clicked();
            if matches!(memo.state, MemoState::Current | MemoState::Superseded) {
                if is_clicked(ui, "Retract") {
                    asked = Some(LongTermRequest::Retract(memo.id));
                }
                if is_clicked(ui, "Correct") {
                    ui.data_mut(|data| data.insert_temp(key, Draft(memo.id, memo.words.clone())));
                }
            }
            if !matches!(memo.state, MemoState::Current | MemoState::Corrected)
                && is_clicked(ui, "Restore")
            {
                asked = Some(LongTermRequest::Restore(memo.id));
            }
        });
        let is_current = memo.state == MemoState::Current;
        let summary = Font::Body.text(&memo.summary);
        let summary =
            if is_current { summary } else { summary.color(palette.muted).strikethrough() };
        ui.add(Label::new(summary).wrap());
        if let Some((successor, summary)) = memo.successor.zip(replaced_by.as_ref()) {
            text::caption(ui, format!("Replaced by memo {successor}: {summary}"));
        }
        if let Some(draft) = draft.filter(|_| memo.state != MemoState::Corrected) {
            asked = asked.take().or(correction_ui(ui, key, draft));
        }
    });
    if let Some(request) = asked {
        view.calls.send_once(Request::LongTerm(request));
    }
    if let Some(run) = memo.origin.run.filter(|_| opens_run) {
        view.links.push(Link::Run(run, Some(memo.origin.entry)));
    }
}

/// The draft stays until its memo is corrected, so that a refusal does not lose it.
fn correction_ui(
    ui: &mut Ui,
    key: egui::Id,
    Draft(id, mut text): Draft,
) -> Option<LongTermRequest> {
    ui.add(widgets::field(TextEdit::singleline(&mut text), "What it should say"));
    let (saves, cancels) = widgets::controls(ui, |ui| {
        let save = ui.add_enabled(!text.trim().is_empty(), widgets::primary_button(ui, "Save"));
        (save.clicked(), ui.add(widgets::button("Cancel")).clicked())
    });
    ui.data_mut(|data| match cancels {
        true => data.remove::<Draft>(key),
        false => drop(data.insert_temp(key, Draft(id, text.clone()))),
    });
    saves.then_some(LongTermRequest::Correct { id, text })
}
