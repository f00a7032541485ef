//! The bench: direct controls, the scan as it grows or the map, strip charts and the latest spectra.

mod canvas;
mod controls;
mod map;
mod marks;
mod picture;
mod probe;
mod spectra;
mod stage;
mod strips;
mod tools;
mod viewer;

use api::spm::{Action, ActionKind};
use api::{
    Body, Event, GalleryRequest, GalleryResponse, NightRequest, NightResponse, Place, Request,
    Response, Site,
};
use egui::{Rect, Ui, vec2};

pub use picture::ColorMap;
pub use spectra::{Curve, Spectra};
pub use viewer::{Subject, Viewer};

use super::{Panel, Reply, View};
use crate::design::tokens::{CONTROL_HEIGHT, Palette, space};
use crate::design::{icon, text, widgets};
use crate::state::{Calls, Fetched};
use marks::{Marks, is_present};
use stage::{Shown, Stage};

#[derive(Default)]
pub struct Bench {
    controls: controls::Controls,
    sites: Fetched,
    spoiled: Fetched,
    stage: Stage,
    spectra: Spectra,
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
            sites: sites.iter().filter(|site| is_present(site, state)).collect(),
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
        widgets::tile(ui, "current", nth(0.0), |ui| strips::current_ui(ui, state));
        widgets::tile(ui, "z", nth(1.0), |ui| strips::z_ui(ui, state));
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

    fn reply(&mut self, asked: &Request, answer: &Reply, _: &mut Calls) -> bool {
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
