//! A plan or a rule, laid out for the operator to judge.

use api::{PlanView, PlannedStep, RuleReview, Scope};
use egui::text::LayoutJob;
use egui::{Label, ScrollArea, Ui};

use crate::design::tokens::{Font, Palette, space};
use crate::design::{icon, text, widgets};

pub fn plan_ui(ui: &mut Ui, plan: &PlanView, steps_height: f32) {
    let palette = Palette::of(ui);
    steps_ui(ui, &plan.steps, steps_height);
    let resistance = plan.lowest_resistance.map_or("withdrawn".into(), |ohms| format!("{ohms:.3}"));
    let figures = [
        ("Steps", (plan.steps.len() - count_bounds(&plan.steps)).to_string()),
        ("Duration", plan.duration.roughly()),
        ("Lowest resistance", resistance),
    ];
    ui.horizontal_top(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(space::L + space::S, 0.0);
        for (name, value) in figures {
            ui.vertical(|ui| {
                text::overline(ui, name);
                text::strong(ui, value);
            });
        }
    });
    if !plan.inherited.is_empty() {
        text::overline(ui, "As the controller has them");
        ui.add(
            Label::new(Font::Caption.text(plan.inherited.join("; ")).color(palette.muted)).wrap(),
        );
    }
    for reason in &plan.needs_own_approval {
        widgets::callout(ui, palette.caution, icon::WARNING, reason);
    }
    for rule in &plan.suspended {
        let message = format!("Suspended for this run: {rule}");
        widgets::callout(ui, palette.danger, icon::PAUSE, &message);
    }
}

/// A routine's plan opens with the bounds that it will keep to, which are no steps.
pub fn count_bounds(steps: &[PlannedStep]) -> usize {
    steps.iter().take_while(|step| step.text.starts_with("within ")).count()
}

/// Numbered, with the rule that inserted a step beside it. Only the steps in view are laid out.
pub fn steps_ui(ui: &mut Ui, steps: &[PlannedStep], height: f32) {
    const ALL_AT_ONCE: usize = 200;
    let bounds = count_bounds(steps);
    let digits = (steps.len() - bounds).to_string().len();
    text::well(ui, |ui| {
        ui.spacing_mut().item_spacing.y = space::XS;
        let scroll = ScrollArea::vertical().id_salt(ui.next_auto_id()).auto_shrink([false, true]);
        let scroll = scroll.max_height(height).min_scrolled_height(height);
        let show = |ui: &mut Ui, range: std::ops::Range<usize>| {
            for index in range {
                match index.checked_sub(bounds) {
                    Some(before) => step_ui(ui, &format!("{:>digits$}", before + 1), &steps[index]),
                    None => bound_ui(ui, &steps[index].text),
                }
            }
        };
        if steps.len() <= ALL_AT_ONCE {
            scroll.show(ui, |ui| show(ui, 0..steps.len()));
        } else {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
            scroll.show_rows(ui, ui.spacing().interact_size.y, steps.len(), show);
        }
    });
}

fn bound_ui(ui: &mut Ui, bound: &str) {
    widgets::note(ui, Palette::of(ui).accent, icon::LOCK, |ui| drop(ui.label(bound)));
}

fn step_ui(ui: &mut Ui, number: &str, step: &PlannedStep) {
    let palette = Palette::of(ui);
    let mut job = LayoutJob::default();
    job.append(&step.text, 0.0, text::format(Font::Code, palette.text));
    if let Some(cause) = &step.inserted_by {
        let cause = format!("{}\u{a0}{cause}", icon::RULES);
        job.append(&cause, space::S, text::format(Font::Caption, palette.accent));
    }
    let wrap = ui.style().wrap_mode.unwrap_or(egui::TextWrapMode::Wrap);
    ui.horizontal_top(|ui| {
        ui.set_min_height(ui.spacing().interact_size.y);
        ui.add(Label::new(Font::Code.text(number).color(palette.faint)).selectable(false));
        ui.add(Label::new(job).wrap_mode(wrap));
    });
}

pub fn quote_ui(ui: &mut Ui, words: &str) {
    if !words.is_empty() {
        text::muted(ui, format!("“{words}”"));
    }
}

pub fn rule_review_ui(ui: &mut Ui, review: &RuleReview) {
    let palette = Palette::of(ui);
    text::prose(ui, &review.meaning, palette.text);
    for example in &review.examples {
        let (tone, symbol) = if example.allowed {
            (palette.good, icon::CHECK)
        } else {
            (palette.caution, icon::RULES)
        };
        widgets::note(ui, tone, symbol, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            ui.label(Font::Code.text(&example.script));
            text::prose(ui, &example.verdict, palette.muted);
        });
    }
    for conflict in &review.conflicts {
        widgets::callout(ui, palette.caution, icon::WARNING, conflict);
    }
}

pub fn scope_ui(ui: &mut Ui, scope: &mut Scope) {
    let choices =
        [(Scope::Microscope, "Microscope"), (Scope::Sample, "Sample"), (Scope::Tip, "Tip")];
    widgets::segmented(ui, scope, &choices)
        .on_hover_text("A rule about the sample or the tip comes up for review when that changes");
}
