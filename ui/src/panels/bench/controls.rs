//! Direct controls. Each sends a script, which goes through the gate and its approval like any other.

use api::Request;
use api::spm::{ActionKind, Feedback, Quantity, Readings};
use egui::{Button, Key, Margin, Response, TextEdit, Ui};
use script::{Change, FrameChange, Script, Step};

use crate::design::tokens::{Palette, space};
use crate::design::{icon, text, widgets};
use crate::panels::{Link, View};

const FIELD_WIDTH: f32 = 72.0;
/// The operator may want other values, so they go to the message field.
const DRAFTS: [(ActionKind, &str, &str); 11] = [
    (ActionKind::Scan, "Check tip…", "check tip"),
    (ActionKind::Poke, "Condition tip…", "condition tip"),
    (ActionKind::Scan, "Survey…", "survey 3 x 3"),
    (ActionKind::LockIn, "dI/dV map…", "with lockin on amplitude 10 mV rms frequency 973 Hz: scan"),
    (ActionKind::Height, "Constant height…", "with height +50 pm guard 1 nA: scan"),
    (ActionKind::ZSpectrum, "Z spectrum…", "zspectrum 0 pm to 300 pm"),
    (ActionKind::Gain, "Gains…", "gain p 3 pm i 50 nm/s"),
    (ActionKind::SafeTip, "Arm SafeTip…", "safetip on threshold 5 nA"),
    (ActionKind::Pulse, "Pulse…", "pulse 3 V for 50 ms"),
    (ActionKind::Poke, "Poke…", "poke 500 pm"),
    (ActionKind::Coarse, "Coarse move…", "withdraw; coarse x+ 10 steps"),
];

#[derive(Default)]
pub struct Controls {
    /// The bias, the setpoint and the frame's size.
    typed: [String; 3],
}

impl Controls {
    pub fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        let bench = &view.state.bench;
        let readings = bench.readings().filter(|_| view.state.readings_are_fresh());
        let settings: [(&str, &str, Option<Quantity>); 3] = [
            ("Bias", "bias", readings.map(|now| now.bias.into())),
            ("Setpoint", "setpoint", readings.map(Readings::regulated_to)),
            ("Size", "frame size", bench.next_frame.map(|frame| frame.size().into())),
        ];
        let (mut steps, mut is_wrong, mut enters) = (Vec::new(), false, false);
        let is_sent = widgets::controls(ui, |ui| {
            for (typed, (name, step, present)) in self.typed.iter_mut().zip(settings) {
                let present = present.map(|value| format!("{value:.4}")).unwrap_or_default();
                let (field, value) = value_field(ui, name, typed, step, &present);
                enters |= field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
                is_wrong |= value.is_none() && !typed.trim().is_empty();
                steps.extend(value.map(|value| format!("{step} {value}")));
            }
            let script =
                |steps: &[String]| (!is_wrong && !steps.is_empty()).then(|| steps.join("; "));
            let set = script(&steps);
            let mut is_sent = run_button_ui(ui, widgets::button("Set"), set.clone(), view);
            is_sent |= enters && set.is_some_and(|script| run(script, view));
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                steps.push("scan".into());
                let scan = widgets::primary_button(ui, widgets::labelled(icon::PLAY, "Scan"));
                is_sent |= run_button_ui(ui, scan, script(&steps), view);
                widgets::menu(ui, "Tip", |ui| tip_ui(ui, readings.map(|now| now.feedback), view));
            });
            is_sent
        });
        if is_sent {
            self.typed = Default::default();
        }
    }
}

fn tip_ui(ui: &mut Ui, feedback: Option<Feedback>, view: &mut View) {
    let identity = view.state.identity();
    let can = |kind| identity.is_some_and(|it| it.capabilities.actions.contains(&kind));
    let toggle = match feedback {
        Some(Feedback::On) => (ActionKind::FeedbackOff, "Feedback off"),
        _ => (ActionKind::FeedbackOn, "Feedback on"),
    };
    for (kind, name) in [toggle, (ActionKind::Approach, "Approach")] {
        run_button_ui(ui, Button::new(name), can(kind).then(|| kind.to_string()), view);
    }
    ui.separator();
    for (kind, name, draft) in DRAFTS {
        if ui.add_enabled(can(kind), Button::new(name)).clicked() {
            view.links.push(Link::Compose(draft.into()));
        }
    }
}

/// A field for the value of a `step`, and the value if one with its unit is all that it holds.
pub fn value_field(
    ui: &mut Ui,
    name: &str,
    typed: &mut String,
    step: &str,
    hint: &str,
) -> (Response, Option<Quantity>) {
    let palette = Palette::of(ui);
    let is_wrong = !typed.trim().is_empty() && value_of(step, typed).is_err();
    let label = text::caption(ui, name);
    ui.add_space(-space::XS);
    let edit = TextEdit::singleline(typed).hint_text(hint.to_owned()).id_salt(name);
    let edit = edit.desired_width(FIELD_WIDTH).margin(Margin::symmetric(6, 5));
    let field =
        ui.add(edit.text_color_opt(is_wrong.then_some(palette.danger))).labelled_by(label.id);
    let value = value_of(step, typed);
    if let Some(why) = value.as_ref().err().filter(|_| is_wrong && field.has_focus()) {
        field.show_tooltip_text(why);
    }
    (field, value.ok())
}

fn value_of(step: &str, typed: &str) -> Result<Quantity, String> {
    let script = format!("{step} {typed}").parse::<Script>().map_err(|error| error.message)?;
    match script.0.as_slice() {
        [Step::Set(_, Change::To(value))] => Ok(*value),
        [Step::Frame(frame @ FrameChange { size: Some(Change::To(value)), .. })]
            if *frame == (FrameChange { size: frame.size, ..FrameChange::default() }) =>
        {
            Ok(*value)
        }
        _ => Err("give one value, with its unit".into()),
    }
}

/// Disabled without a script, or during a run. Returns whether the script was sent.
pub fn run_button_ui(ui: &mut Ui, button: Button, script: Option<String>, view: &mut View) -> bool {
    let is_clicked = ui.add_enabled(script.is_some() && !view.state.is_busy(), button).clicked();
    is_clicked && script.is_some_and(|script| run(script, view))
}

fn run(script: String, view: &mut View) -> bool {
    if !view.state.is_busy() {
        view.calls.send_once(Request::Do { script, suspend: Vec::new() });
    }
    !view.state.is_busy()
}
