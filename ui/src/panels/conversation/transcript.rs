//! One run as a conversation: the request, the work folded away, and the reply.

use std::collections::HashSet;

use api::{Body, Entry, FindingKind, Outcome, Request, Scope, Status};
use egui::{Color32, Frame, Margin, Ui};

use crate::design::markdown::markdown;
use crate::design::tokens::{Font, Palette, RADIUS, space};
use crate::design::{icon, text, widgets};
use crate::panels::thumbnail::{files_ui, saved_file};
use crate::panels::{Link, View, review, runs};
use crate::state::RunLog;

const SHOWN_CARDS: usize = 40;
const SHOWN_WRITES: usize = 50;
const SHOWN_FILES: usize = 8;
const THUMBNAIL: f32 = 76.0;

pub fn run_ui(ui: &mut Ui, log: &RunLog, view: &mut View) {
    let palette = Palette::of(ui);
    bubble_ui(ui, &log.run.request);
    let reply = log.entries.iter().rev().find_map(|entry| match &entry.body {
        Body::Reply { text } => Some(text.as_str()),
        _ => None,
    });
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = space::XS;
        let groups = log.entries.chunk_by(|a, b| is_write(a) && is_write(b));
        let groups: Vec<_> = groups.rev().take(SHOWN_CARDS + 1).collect();
        if groups.len() > SHOWN_CARDS && ui.link(Font::Caption.text("Earlier steps")).clicked() {
            view.links.push(Link::Run(log.run.id, None));
        }

        for &group in groups.iter().take(SHOWN_CARDS).rev() {
            ui.push_id(group[0].id, |ui| match group {
                // The first is the request; the others were sent during the run.
                [Entry { id, body: Body::Operator { text }, .. }]
                    if *id != log.entries[0].id || *text != log.run.request =>
                {
                    bubble_ui(ui, text);
                }
                [entry] if is_quoted(&entry.body, reply) => {}

                [entry] if !is_write(entry) => entry_ui(ui, entry, view),
                writes => writes_ui(ui, writes),
            });
        }
    });
    let saved = log.entries.iter().rev().filter(|entry| saved_file(entry).is_some());
    let saved: Vec<_> = saved.take(SHOWN_FILES).collect();
    if !saved.is_empty() {
        files_ui(ui, saved.into_iter().rev(), THUMBNAIL, view);
    }
    let draft = view.state.history.draft.as_ref().filter(|(id, _)| *id == log.run.id);
    match (reply, draft) {
        (Some(reply), _) => markdown(ui, &news(reply, &log.entries), palette.text),
        (None, Some((_, draft))) => markdown(ui, draft, palette.muted),
        (None, None) => {}
    }
    if log.run.status != Status::Running {
        let mut copies = false;
        let copy = |ui: &mut Ui| {
            copies = reply.is_some()
                && widgets::icon_button(ui, icon::COPY, "Copy the reply", false).clicked();
        };
        let marks = |ui: &mut Ui| {
            if ui.link(Font::Caption.text(format!("Run {}", log.run.id))).clicked() {
                view.links.push(Link::Run(log.run.id, None));
            }
            runs::chips_ui(ui, &log.run);
        };
        ui.add_space(-space::XS);
        widgets::row(ui, marks, copy);
        if let Some(reply) = reply.filter(|_| copies) {
            ui.ctx().copy_text(reply.into());
            view.links.push(Link::Tell("The reply is on the clipboard.".into()));
        }
        ui.add_space(space::XS);
    }
}

fn bubble_ui(ui: &mut Ui, message: &str) {
    let bubble = Frame::new().fill(Palette::of(ui).control).corner_radius(RADIUS);
    widgets::full_width(ui, bubble.inner_margin(Margin::symmetric(12, 8)), |ui| {
        ui.label(message);
    });
}

/// Whether the reply says all that this entry does.
fn is_quoted(body: &Body, reply: Option<&str>) -> bool {
    let text = match body {
        Body::Notice { text }
        | Body::Finding { text, .. }
        | Body::Reading { text, .. }
        | Body::Refusal { reason: text, .. } => text,
        Body::Log { text } => &format!("logged: {text}"),
        Body::Declaration { .. } => &body.to_string(),
        Body::Learned { id, rule } => &format!("Pinned as rule {id}: {rule}"),
        _ => return false,
    };
    reply.is_some_and(|reply| reply.contains(text.as_str()))
}

/// A reply without the confirmed writes and the incidents, which stand above it already.
fn news(reply: &str, entries: &[Entry]) -> String {
    let is_confirmed =
        |body: &&Body| matches!(body, Body::Outcome { outcome: Outcome::Confirmed, .. });
    let confirmed = entries.iter().map(|entry| &entry.body).filter(is_confirmed);
    // A long report lists only the two ends of its plan.
    let ends = confirmed.clone().take(SHOWN_WRITES).chain(confirmed.rev().take(SHOWN_WRITES));
    let listed: HashSet<String> = ends.map(ToString::to_string).collect();
    let incidents = entries.iter().filter(|entry| matches!(entry.body, Body::Incident { .. }));
    let on_cards: Vec<String> =
        incidents.map(|entry| format!("Incident: {}", entry.body)).collect();
    let is_on_a_card = |line: &str| {
        on_cards.iter().any(|card| card.trim_end_matches('.') == line.trim_end_matches('.'))
    };
    let is_gap =
        |line: &str| !listed.is_empty() && line.starts_with('…') && line.ends_with("more steps …");
    reply
        .lines()
        .filter(|line| !listed.contains(*line) && !is_gap(line) && !is_on_a_card(line))
        .collect::<Vec<_>>()
        .join("\n")
}

fn is_write(entry: &Entry) -> bool {
    matches!(entry.body, Body::Intent { .. } | Body::Outcome { .. })
}

fn entry_ui(ui: &mut Ui, entry: &Entry, view: &mut View) {
    let (palette, body) = (Palette::of(ui), &entry.body);
    let remark = |ui: &mut Ui, tone, symbol| {
        widgets::note(ui, tone, symbol, |ui| text::prose(ui, &body.to_string(), palette.muted));
    };
    match body {
        Body::Thought { text } => step_ui(ui, icon::THOUGHT, "Thought", text),
        Body::Call { tool, argument } => step_ui(ui, icon::SCRIPT, tool, argument),
        Body::Observation { text, .. } => step_ui(ui, icon::EYE, "Observed", text),
        Body::Reading { text, .. } => step_ui(ui, icon::EYE, "Read", text),
        Body::Plan { steps, .. } => {
            let gist = text::count(steps.len() - review::count_bounds(steps), "step");
            let header = |ui: &mut Ui| header_ui(ui, palette.muted, icon::STEPS, "Plan", &gist);
            widgets::fold(ui, "plan", header, |ui| review::steps_ui(ui, steps, 240.0));
        }
        Body::Refusal { reason, .. } => {
            let header =
                |ui: &mut Ui| header_ui(ui, palette.danger, icon::REFUSED, "Refused", reason);
            widgets::fold(ui, "refusal", header, |ui| {
                text::prose(ui, &body.to_string(), palette.text);
            });
        }
        Body::Tokens(tokens) => drop(text::caption(ui, tokens.to_string())),
        Body::Learned { .. } => remark(ui, palette.good, icon::PIN),
        Body::Notice { .. } | Body::Approval { granted: false, .. } => {
            remark(ui, palette.caution, icon::INFO);
        }
        Body::Finding { about: FindingKind::Reference, .. } => {}
        Body::Finding {
            about: FindingKind::Suspect | FindingKind::Skipped | FindingKind::Alert,
            ..
        } => {
            remark(ui, palette.caution, icon::WARNING);
        }
        Body::Log { .. }
        | Body::Finding { .. }
        | Body::Declaration { .. }
        | Body::Device { .. } => {
            remark(ui, palette.muted, icon::INFO);
        }
        Body::Incident { incident, step, evidence, offer } => {
            let heading = widgets::labelled(icon::WARNING, &format!("Incident: {incident}"));
            widgets::toned_card(ui, palette.danger, &heading, |ui| {
                ui.spacing_mut().item_spacing.y = space::S;
                text::prose(ui, &format!("After `{step}`: {evidence}"), palette.text);
                if let Some(rule) = offer {
                    offer_ui(ui, rule, view);
                }
            });
        }
        // These have places of their own.
        Body::Operator { .. }
        | Body::Reply { .. }
        | Body::Approval { granted: true, .. }
        | Body::Proposal { .. }
        | Body::Summary { .. }
        | Body::Imported { .. }
        | Body::Intent { .. }
        | Body::Outcome { .. } => {}
    }
}

fn offer_ui(ui: &mut Ui, rule: &str, view: &mut View) {
    text::caption(ui, "This rule would have refused that step");
    text::code(ui, rule);
    let is_simulated = view.state.is_simulated();
    let mut records = view.state.rules.rules.iter().map(|known| &known.record);
    if records.any(|record| record.rule == rule && record.binds(is_simulated)) {
        widgets::chip(ui, Palette::of(ui).good, "in force");
    } else if ui.add(widgets::button(widgets::labelled(icon::PLUS, "Add this rule"))).clicked() {
        view.calls.send_once(Request::AddRule { rule: rule.into(), scope: Scope::Microscope });
    }
}

fn step_ui(ui: &mut Ui, symbol: &str, name: &str, detail: &str) {
    let header = |ui: &mut Ui| header_ui(ui, Palette::of(ui).muted, symbol, name, detail);
    widgets::fold(ui, "step", header, |ui| text::code(ui, detail));
}

fn header_ui(ui: &mut Ui, tone: Color32, symbol: &str, name: &str, detail: &str) {
    ui.label(Font::Caption.text(widgets::labelled(symbol, name)).color(tone));
    let gist: String = detail.chars().take(160).map(|c| if c == '\n' { ' ' } else { c }).collect();
    let gist = Font::Caption.text(gist).color(Palette::of(ui).faint);
    ui.add(egui::Label::new(gist).show_tooltip_when_elided(false));
}

/// Writes that follow each other fold into one line, which says how they were read back.
fn writes_ui(ui: &mut Ui, writes: &[Entry]) {
    let palette = Palette::of(ui);
    let outcomes = writes.iter().filter_map(|entry| match &entry.body {
        Body::Outcome { outcome, .. } => Some((*outcome, &entry.body)),
        _ => None,
    });
    let count = outcomes.clone().count();
    let trouble = outcomes.clone().find(|(outcome, _)| *outcome != Outcome::Confirmed);
    let unanswered =
        writes.last().map(|last| &last.body).filter(|last| matches!(last, Body::Intent { .. }));
    let (tone, symbol, name, gist) = match (trouble, unanswered) {
        (Some((_, body)), _) => (palette.caution, icon::WARNING, "Wrote", body.to_string()),
        (None, Some(intent)) => (palette.muted, icon::PLAY, "Sent", intent.to_string()),
        (None, None) => (palette.good, icon::CHECK, "Confirmed", text::count(count, "write")),
    };
    widgets::fold(
        ui,
        "writes",
        |ui| header_ui(ui, tone, symbol, name, &gist),
        |ui| {
            let hidden = count.saturating_sub(SHOWN_WRITES);
            if hidden > 0 {
                text::caption(ui, format!("The Runs panel has the {hidden} before these."));
            }
            for (outcome, body) in outcomes.skip(hidden) {
                let (tone, symbol) = match outcome {
                    Outcome::Confirmed => (palette.good, icon::CHECK),
                    _ => (palette.caution, icon::WARNING),
                };
                widgets::note(ui, tone, symbol, |ui| {
                    drop(ui.label(Font::Code.text(body.to_string())));
                });
            }
        },
    );
}
