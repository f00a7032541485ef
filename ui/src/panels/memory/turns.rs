//! What waits in sensory and short-term memory.

use api::Turn;
use egui::text::LayoutJob;
use egui::{Label, Ui};

use crate::design::tokens::{Font, Palette};
use crate::design::{icon, text, widgets};

pub fn turns_ui(ui: &mut Ui, turns: &[Turn]) {
    if turns.is_empty() {
        return widgets::empty(ui, 240.0, icon::MEMORY, "Nothing is waiting in this stage.");
    }
    for topic in turns.chunk_by(|a, b| a.topic == b.topic).rev() {
        widgets::card(ui, |ui| {
            text::overline(ui, topic[0].topic.as_ref().map_or("No topic yet", |it| &it.title));
            topic.iter().for_each(|turn| text::well(ui, |ui| turn_ui(ui, turn)));
        });
    }
    text::caption(ui, "The filter dropped the dimmed words. The archive keeps them.");
}

fn turn_ui(ui: &mut Ui, turn: &Turn) {
    let (palette, said) = (Palette::of(ui), turn.entry.body.to_string());
    let (mut job, mut start) = (LayoutJob::default(), 0);
    let mut append = |part: Option<&str>, color| {
        job.append(part.unwrap_or_default(), 0.0, text::format(Font::Body, color));
    };
    for word in &turn.dropped {
        append(said.get(start..word.start), palette.text);
        append(said.get(word.clone()), palette.faint.gamma_multiply(0.7));
        start = word.end;
    }
    append(said.get(start..), palette.text);
    ui.add(Label::new(job).wrap());
}
