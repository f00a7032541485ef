//! The bench's large tile: the scan that is growing, a saved one, or the map.

use api::spm::{Frame, ScanSettings};
use api::{Place, Site};
use egui::Ui;

use super::map::Map;
use super::marks::{Marks, is_present};
use super::viewer::{Subject, Viewer};
use crate::design::tokens::Palette;
use crate::design::{icon, text, widgets};
use crate::panels::{Link, View};

#[derive(Default)]
pub struct Stage {
    shows_map: bool,
    pub shown: Shown,
    pub viewer: Viewer,
    map: Map,
}

#[derive(Default, PartialEq)]
pub enum Shown {
    #[default]
    LastSaved,
    Growing,
    /// The scan that was growing, whose rows stay on screen until its file has come.
    JustSaved(String),
    Chosen(String),
}

impl Stage {
    pub fn ui(&mut self, ui: &mut Ui, sites: &[Site], marks: &Marks, view: &mut View) {
        let (palette, state) = (Palette::of(ui), view.state);
        let scans: Vec<&Site> =
            sites.iter().filter(|it| matches!(it.place, Place::Frame(_))).collect();
        let file = match &self.shown {
            Shown::LastSaved => scans.last().map(|site| site.file.clone()),
            Shown::Growing => None,
            Shown::JustSaved(file) | Shown::Chosen(file) => Some(file.clone()),
        };
        let place = scans.iter().position(|site| Some(&site.file) == file.as_ref());
        let site = place.map(|place| scans[place]);
        let is_fresh = matches!(self.shown, Shown::Growing | Shown::JustSaved(_));
        let growing = state.bench.scan.as_ref().filter(|_| is_fresh);
        let is_present = is_fresh || site.is_some_and(|site| is_present(site, state));
        let saved = file.as_ref().and_then(|file| state.gallery.file(file, view.calls));
        let subject = match (saved, growing) {
            (Some(Ok(it)), _) => Some(Subject {
                data: &it.data,
                file: file.as_deref(),
                revision: it.revision,
                is_present,
            }),
            (_, Some(it)) => Some(Subject {
                data: &it.data,
                file: None,
                revision: state.bench.scan_revision,
                is_present,
            }),
            _ => None,
        };

        let (mut shows_map, was_map) = (self.shows_map, self.shows_map);
        let heading = |ui: &mut Ui| {
            widgets::segmented(ui, &mut shows_map, &[(false, "Image"), (true, "Map")]);
            let Some(subject) = subject.as_ref().filter(|_| !was_map) else {
                widgets::simulated_chip(ui, state.is_simulated());
                return;
            };
            widgets::simulated_chip(ui, subject.data.header.simulated);
            if !is_present {
                widgets::chip(ui, palette.caution, "other ground")
                    .on_hover_text("The sample or the place on it has changed since this scan");
            }
            let progress = growing.filter(|_| subject.file.is_none());
            text::caption(
                ui,
                progress.map_or_else(
                    || settings(subject.data, site),
                    |it| lines(it.settings, it.lines_done()),
                ),
            );
        };
        widgets::row(ui, heading, |ui| {
            if !was_map {
                self.steps_ui(ui, &scans, place, view);
            }
        });
        self.shows_map = shows_map;

        if self.shows_map {
            if let Some(file) = self.map.ui(ui, marks, view) {
                (self.shown, self.shows_map) = (Shown::Chosen(file), false);
            }
        } else if let Some(subject) = &subject {
            let shown = subject.data.header.frame;
            let is_elsewhere = |next: &Frame| {
                let apart = |shown: Frame| {
                    std::iter::zip(shown.corners(), next.corners())
                        .any(|(a, b)| a.distance_to(b) > next.size() * 1e-3)
                };
                shown.is_some_and(apart)
            };
            self.viewer.ui(ui, subject, view, |canvas, _| {
                if is_present {
                    if let Some(next) = state.bench.next_frame.filter(is_elsewhere) {
                        Marks::paint_next_frame(canvas, next, palette);
                    }
                    marks.paint(canvas, palette, state);
                }
            });
        } else if let Some(Err(cause)) = saved {
            widgets::error(ui, cause);
        } else if file.is_none() {
            widgets::empty(
                ui,
                ui.available_height(),
                icon::BENCH,
                "The next scan will grow here, line by line.",
            );
        }
    }

    /// Right to left: through the saved scans, and back to the one that is growing.
    fn steps_ui(&mut self, ui: &mut Ui, scans: &[&Site], place: Option<usize>, view: &mut View) {
        ui.spacing_mut().item_spacing.x = 0.0;
        let chosen = |place: usize| scans.get(place).map(|site| Shown::Chosen(site.file.clone()));
        let growing = view.state.bench.is_following_scan.then_some(Shown::Growing);
        let later = place.and_then(|place| chosen(place + 1).or(growing));
        let earlier = place.unwrap_or(scans.len()).checked_sub(1).and_then(chosen);
        for (symbol, name, target) in
            [(icon::NEXT, "Later scan", later), (icon::PREVIOUS, "Earlier scan", earlier)]
        {
            let button = ui.add_enabled_ui(target.is_some(), |ui| {
                widgets::icon_button(ui, symbol, name, false)
            });
            if let Some(target) = target.filter(|_| button.inner.clicked()) {
                self.shown = target;
            }
        }
        if let Some(site) = place.map(|place| scans[place])
            && widgets::icon_button(ui, icon::RUNS, &format!("Open run {}", site.run), false)
                .clicked()
        {
            view.links.push(Link::Run(site.run, None));
        }
    }
}

fn lines(scan: ScanSettings, done: usize) -> String {
    format!("{:.4} · line {done} of {}", scan.frame.size(), scan.lines)
}

fn settings(data: &data::DataFile, site: Option<&Site>) -> String {
    let header = &data.header;
    let facts = [
        header.frame.map(|frame| format!("{:.4}", frame.size())),
        header.bias.map(|bias| format!("{bias:.4}").replace('-', "−")),
        header.setpoint.as_ref().map(|setpoint| format!("{setpoint:.4}")),
        site.map(|site| format!("run {}", site.run)),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
