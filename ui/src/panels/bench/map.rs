//! The map of where the tip has been.

use api::Place;
use api::spm::{Meters, Point};
use egui::{Align2, Ui, vec2};

use super::canvas::Extent;
use super::marks::{Marks, forbidden};
use super::tools::{Ground, Tools};
use crate::design::tokens::{CONTROL_HEIGHT, Font, INK, Palette, space};
use crate::design::widgets;
use crate::panels::{View, thumbnail};
use crate::state::State;

/// The newest frames have pictures, and the rest outlines.
const PICTURES: usize = 30;
const EMPTY_REACH: Meters = Meters(50e-9);

#[derive(Default)]
pub struct Map {
    tools: Tools,
}

impl Map {
    /// Fills the rest of `ui`. Returns the file of a frame that was clicked.
    pub fn ui(&mut self, ui: &mut Ui, marks: &Marks, view: &mut View) -> Option<String> {
        let (palette, state) = (Palette::of(ui), view.state);
        let next = state.bench.next_frame;
        let ground = Ground {
            extent: Extent {
                name: "Map of the sample",
                key: "map".into(),
                points: reach(marks, state),
                has_grid: true,
            },
            angle: next.map(|frame| frame.angle).unwrap_or_default(),
            surface: None,
            is_present: true,
        };
        // The small ones on top, and of equals the newest.
        let mut frames: Vec<_> = marks.frames().rev().enumerate().collect();
        frames.sort_by(|(age_a, (_, a)), (age_b, (_, b))| {
            b.size().0.total_cmp(&a.size().0).then(age_b.cmp(age_a))
        });

        let whole = ui.available_rect_before_wrap();
        let (room, footer) = whole.split_top_bottom_at_y(whole.bottom() - CONTROL_HEIGHT);
        let room = (room.with_max_y(room.bottom() - space::S), 0.0);
        let canvas = self.tools.stage_ui(ui, room, &ground, view, |canvas, view| {
            for &(age, (site, frame)) in &frames {
                let preview =
                    (age < PICTURES).then(|| state.gallery.preview(&site.file, view.calls));
                if let Some(texture) =
                    preview.flatten().and_then(|it| thumbnail::texture(canvas.painter.ctx(), it))
                {
                    canvas.image(frame, texture);
                }
                canvas.outline(frame, (1.0, palette.muted));
            }
            next.into_iter().for_each(|frame| Marks::paint_next_frame(canvas, frame, palette));
            marks.paint(canvas, palette, state);
        });
        legend_ui(&mut ui.new_child(egui::UiBuilder::new().max_rect(footer)), marks, state);

        let pointer =
            canvas.sample(canvas.response.hover_pos().filter(|_| self.tools.is_panning())?);
        let (_, (site, frame)) =
            frames.iter().rfind(|(_, (_, frame))| frame.distance_to(pointer).0 == 0.0)?;
        canvas.region(*frame, INK);
        let corner = canvas.response.rect.left_top() + vec2(6.0, 6.0);
        canvas.tag(
            corner,
            Align2::LEFT_TOP,
            &format!("Run {} · {:.3} · click to show", site.run, frame.size()),
        );
        canvas.response.clicked().then(|| site.file.clone())
    }
}

/// The points that the map takes in.
fn reach(marks: &Marks, state: &State) -> Vec<Point> {
    let around = |center: Point, radius: Meters| {
        [-1.0, 1.0].map(|sign| Point { x: center.x + radius * sign, y: center.y + radius * sign })
    };
    let frames = marks.frames().map(|(_, frame)| frame).chain(state.bench.next_frame);
    let mut points: Vec<Point> = frames.flat_map(|frame| frame.corners()).collect();
    if points.is_empty() {
        points.extend(around(Point::default(), EMPTY_REACH));
    }
    points.extend(
        forbidden(state).iter().flat_map(|(region, _)| around(region.center, region.radius)),
    );
    points.extend(marks.spoiled.iter().flat_map(|patch| around(patch.center, patch.radius)));
    points.extend(marks.sites.iter().filter_map(|site| match site.place {
        Place::Point(point) => Some(point),
        Place::Frame(_) => None,
    }));
    points
}

fn legend_ui(ui: &mut Ui, marks: &Marks, state: &State) {
    let (palette, frames) = (Palette::of(ui), marks.frames().count());
    let counts = [
        (palette.muted, "Frames", frames),
        (palette.series[0], "Spectra", marks.sites.len() - frames),
        (palette.caution, "Spoiled", marks.spoiled.len()),
        (palette.danger, "Forbidden", forbidden(state).len()),
    ];
    widgets::controls(ui, |ui| {
        for (tone, name, count) in counts {
            widgets::swatch(ui, tone);
            ui.label(Font::Caption.text(format!("{name} {count}")).color(palette.muted));
            ui.add_space(space::XS);
        }
    });
}
