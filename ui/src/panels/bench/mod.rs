//! The bench: direct controls, the scan as it grows or the map, strip charts and the latest spectra.

mod canvas;
pub(super) mod charts;
mod controls;
mod map;
mod picture;
mod probe;
mod spectra;
mod tools;
mod viewer;

use api::spm::{Action, ActionKind, ScanSettings};
use api::{
    Body, Event, GalleryRequest, GalleryResponse, NightRequest, NightResponse, Place, Request,
    Response, Site,
};
use egui::{Rect, Ui, vec2};

pub use picture::ColorMap;
pub use spectra::{Curve, Spectra};
pub use viewer::{Subject, Viewer};

use super::{Answer, Link, Panel, View};
use crate::design::tokens::{CONTROL_HEIGHT, Palette, space};
use crate::design::{icon, text, widgets};
use crate::state::{Calls, Fetched};
use map::Marks;

#[derive(Default)]
pub struct Bench {
    controls: controls::Controls,
    sites: Fetched,
    spoiled: Fetched,
    stage: Stage,
    spectra: Spectra,
}

/// The large tile.
#[derive(Default)]
struct Stage {
    shows_map: bool,
    shown: Shown,
    viewer: Viewer,
    map: map::Map,
}

#[derive(Default, PartialEq)]
enum Shown {
    #[default]
    LastSaved,
    Growing,
    /// The scan that was growing, whose rows stay on screen until its file has come.
    JustSaved(String),
    Chosen(String),
}

impl Panel for Bench {
    fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        let (palette, state) = (Palette::of(ui), view.state);
        let sites = match self.sites.get(Request::Gallery(GalleryRequest::Sites), view.calls) {
            Some(Ok(Response::Gallery(GalleryResponse::Sites(sites)))) => sites.as_slice(),
            _ => &[],
        };
        let spoiled = match self.spoiled.get(Request::Night(NightRequest::Spoiled), view.calls) {
            Some(Ok(Response::Night(NightResponse::Spoiled(spoiled)))) => spoiled.as_slice(),
            _ => &[],
        };
        let is_spectrum = |site: &&Site| matches!(site.place, Place::Point(_));
        let marks = Marks {
            spoiled,
            sites: sites.iter().filter(|site| is_present(site, view)).collect(),
            charted: sites.iter().rev().filter(is_spectrum).zip(palette.series).collect(),
        };

        let whole = ui.available_rect_before_wrap().shrink(space::M);
        let (top, rest) = whole.split_top_bottom_at_y(whole.top() + CONTROL_HEIGHT);
        self.controls.ui(&mut ui.new_child(egui::UiBuilder::new().max_rect(top)), view);
        let rest = rest.with_min_y(rest.top() + space::M);
        // The image is square, and the charts get the width that it cannot use.
        let side_width = (rest.width() - rest.height() + space::S).clamp(250.0, 560.0).round();
        let (image, side) = rest.split_left_right_at_x(rest.right() - side_width);
        let image = image.with_max_x(image.right() - space::M);
        widgets::tile(ui, "stage", image, |ui| self.stage.ui(ui, sites, &marks, view));

        let strip = ((side.height() - 2.0 * space::M) * 0.28).round();
        let nth = |n: f32| {
            Rect::from_min_size(
                side.min + vec2(0.0, n * (strip + space::M)),
                vec2(side_width, strip),
            )
        };
        widgets::tile(ui, "current", nth(0.0), |ui| charts::current_ui(ui, state));
        widgets::tile(ui, "z", nth(1.0), |ui| charts::z_ui(ui, state));
        widgets::tile(ui, "spectra", nth(2.0).with_max_y(side.bottom()), |ui| {
            spectra_ui(ui, &mut self.spectra, &marks, view);
        });
    }

    fn reset(&mut self, _: &mut Calls) {
        self.sites.refresh();
        self.spoiled.refresh();
        self.stage.shown = Shown::LastSaved;
    }

    fn event(&mut self, event: &Event, _: &mut Calls) {
        if let Event::Entry(entry) = event
            && changes_the_ground(&entry.body)
        {
            self.spoiled.refresh();
        }
        match event {
            Event::ScanStarted(_) => self.stage.shown = Shown::Growing,
            Event::Entry(entry) => match &entry.body {
                Body::Outcome { action, file: Some(file), .. } => {
                    self.sites.refresh();
                    if action.kind() == ActionKind::Scan && self.stage.shown == Shown::Growing {
                        self.stage.shown = Shown::JustSaved(file.clone());
                    }
                }
                Body::Intent { action: Action::Coarse { .. }, .. } | Body::Declaration { .. } => {
                    self.sites.refresh();
                    self.stage.shown = Shown::LastSaved;
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn reply(&mut self, asked: &Request, answer: &Answer, _: &mut Calls) -> bool {
        self.sites.take(asked, answer);
        self.spoiled.take(asked, answer);
        self.stage.viewer.tools.measured.take(asked, answer)
    }
}

fn changes_the_ground(entry: &Body) -> bool {
    match entry {
        Body::Outcome { action, .. } => action.kind().is_irreversible(),
        other => matches!(other, Body::Declaration { .. } | Body::Finding { .. }),
    }
}

fn is_present(site: &Site, view: &View) -> bool {
    let identity = view.state.identity();
    !site.is_left_behind && identity.is_none_or(|it| it.simulated == site.simulated)
}

fn spectra_ui(ui: &mut Ui, spectra: &mut Spectra, marks: &Marks, view: &mut View) {
    let gallery = &view.state.gallery;
    let is_simulated = marks.charted.first().is_some_and(|(newest, _)| newest.simulated);
    let alike = marks.charted.iter().filter(|(site, _)| site.simulated == is_simulated);
    let curves = alike.filter_map(|&(site, tone)| {
        let loaded = gallery.file(&site.file, view.calls)?.as_ref().ok()?;
        Some(Curve { name: format!("Run {}", site.run), tone, loaded })
    });
    let curves: Vec<_> = curves.collect();
    if curves.is_empty() {
        text::strong(ui, "Spectra");
        return widgets::empty(ui, ui.available_height(), icon::SPECTRUM, "No spectrum yet");
    }
    ui.with_layout(egui::Layout::bottom_up(egui::Align::Min), |ui| {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = space::XS;
            curves
                .iter()
                .for_each(|curve| drop(widgets::swatch(ui, curve.tone).on_hover_text(&curve.name)));
            text::caption(ui, "newest first");
            widgets::simulated_chip(ui, is_simulated);
        });
        ui.vertical(|ui| spectra.ui(ui, "Spectra", &curves));
    });
}

impl Stage {
    fn ui(&mut self, ui: &mut Ui, sites: &[Site], marks: &Marks, view: &mut View) {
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
        let is_present = is_fresh || site.is_some_and(|site| is_present(site, view));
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
            let is_elsewhere = |next: &api::spm::Frame| {
                let apart = |shown: api::spm::Frame| {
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
