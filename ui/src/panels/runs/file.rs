//! A measurement file, ours or anybody's: its plot above what its header says.

use api::Dialog;
use data::Shape;
use egui::{Label, Ui};

use crate::design::tokens::{Font, Palette, space};
use crate::design::{icon, text, widgets};
use crate::panels::View;
use crate::panels::bench::{Curve, Spectra, Subject, Viewer};

pub struct Opened {
    file: String,
    pub viewer: Viewer,
    spectra: Spectra,
}

impl Opened {
    pub fn new(file: String) -> Self {
        Self { file, viewer: Viewer::default(), spectra: Spectra::default() }
    }

    /// Returns whether the operator went back.
    pub fn ui(&mut self, ui: &mut Ui, view: &mut View) -> bool {
        let (palette, mut goes_back) = (Palette::of(ui), false);
        let answer = view.state.gallery.file(&self.file, view.calls);
        let data = answer.and_then(|answer| answer.as_ref().ok()).map(|loaded| &loaded.data);
        let is_image = data.is_some_and(|data| matches!(data.shape, Shape::Image { .. }));
        let name = self.file.rsplit(['/', '\\']).next().unwrap_or_default();
        let heading = |ui: &mut Ui| {
            goes_back = super::back_ui(ui);
            widgets::simulated_chip(ui, data.is_some_and(|data| data.header.simulated));
            text::title(ui, name).on_hover_text(&self.file);
        };
        widgets::row(ui, heading, |ui| {
            let export = widgets::button(widgets::labelled(icon::EXPORT, "Export"));
            if ui.add_enabled(data.is_some(), export).clicked() {
                let signal = data.filter(|_| is_image).and_then(|data| self.viewer.signal(data));
                let (file, channel) = (self.file.clone(), signal.map(data::Signal::label));
                view.calls.send_once(Dialog::ExportMeasurement { file, channel });
            }
        });
        match answer {
            None => drop(text::muted(ui, "Reading…")),
            Some(Err(cause)) => widgets::error(ui, cause),
            Some(Ok(loaded)) => {
                let facts = Font::Caption.text(loaded.data.facts().join("  ·  "));
                ui.add(Label::new(facts.color(palette.muted)).wrap());
                ui.add_space(space::XS);
                widgets::tile(ui, "file", ui.available_rect_before_wrap(), |ui| {
                    if is_image {
                        let (data, file, revision) =
                            (&loaded.data, Some(&*self.file), loaded.revision);
                        let subject = Subject { data, file, revision, is_present: false };
                        self.viewer.ui(ui, &subject, view, |_, _| ());
                    } else {
                        let curve = Curve { name: name.into(), tone: palette.series[0], loaded };
                        self.spectra.ui(ui, "Spectrum", &[curve]);
                    }
                });
            }
        }
        goes_back
    }
}
