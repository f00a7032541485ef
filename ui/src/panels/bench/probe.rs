//! Reading numbers off an image: the value under the pointer, a line profile, a region's measurements.

use api::spm::{Frame, Point};
use api::{GalleryRequest, Request, Response};
use data::{Signal, Value};
use egui::{Label, ScrollArea, Ui};
use egui_plot::Line;

use super::canvas::place_in;
use super::picture::Picture;
use crate::design::tokens::{Font, Palette};
use crate::design::{text, widgets};
use crate::panels::View;
use crate::panels::charts::{self, Scale};
use crate::state::Fetched;

const PROFILE_POINTS: usize = 400;

pub struct Surface<'a> {
    pub frame: Frame,
    pub picture: &'a Picture,
    pub signal: &'a Signal,
    /// The signal's pixels and lines.
    pub size: (usize, usize),
    /// `None` while it is being scanned.
    pub file: Option<&'a str>,
}

impl Surface<'_> {
    /// The shares of the image that lie to the left of a point and above it.
    fn shares(&self, point: Point) -> [f64; 2] {
        let (right, up) = place_in(self.frame, point);
        [0.5 + right, 0.5 - up]
    }

    pub fn reading(&self, point: Point) -> Option<Value> {
        let ([across, down], (width, height)) = (self.shares(point), self.picture.size());
        let index = |share: f64, count: usize| {
            (0.0..1.0).contains(&share).then_some((share * count as f64) as usize)
        };
        let value =
            *self.picture.values.get(index(down, height)? * width + index(across, width)?)?;
        value.is_finite().then(|| Value { value: value.into(), unit: self.signal.unit.clone() })
    }

    /// For across and for down, the shares at which the box between two corners begins and ends.
    fn bounds(&self, from: Point, to: Point) -> [(f64, f64); 2] {
        let [a, b] =
            [from, to].map(|corner| self.shares(corner).map(|share| share.clamp(0.0, 1.0)));
        [0, 1].map(|axis| (a[axis].min(b[axis]), a[axis].max(b[axis])))
    }

    /// The part of the image between two corners.
    pub fn between(&self, from: Point, to: Point) -> Frame {
        let [(left, right), (top, bottom)] = self.bounds(from, to);
        Frame {
            center: self.frame.point_at((left + right) / 2.0 - 0.5, 0.5 - (top + bottom) / 2.0),
            width: self.frame.width * (right - left),
            height: self.frame.height * (bottom - top),
            angle: self.frame.angle,
        }
    }

    pub fn profile_ui(&self, ui: &mut Ui, from: Point, to: Point) {
        let length = from.distance_to(to);
        let sample = |step: usize| {
            let share = step as f64 / PROFILE_POINTS as f64;
            let point =
                Point { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
            Some([length.0 * 1e9 * share, self.reading(point)?.value])
        };
        let samples: Vec<[f64; 2]> = (0..=PROFILE_POINTS).filter_map(sample).collect();
        let values = || samples.iter().map(|[_, value]| *value);
        let (Some(low), Some(high)) = (values().reduce(f64::min), values().reduce(f64::max)) else {
            return drop(text::muted(ui, "Nothing was measured along this line."));
        };
        let scale = Scale::fitting(&self.signal.unit, values());
        let span = Value { value: high - low, unit: self.signal.unit.clone() };
        text::caption(
            ui,
            format!(
                "{length:.3} long, {span:.3} from lowest to highest · {} against nm",
                scale.unit
            ),
        );
        let points: Vec<[f64; 2]> =
            samples.iter().map(|[nm, value]| [*nm, value * scale.factor]).collect();
        let line = Line::new("", points).color(Palette::of(ui).accent).width(1.5).allow_band(false);
        let plot = charts::fixed(charts::plot(ui, "profile", charts::TICK_SPACING));
        charts::with_readout(plot, [("m", 1e9), (&self.signal.unit, scale.factor)])
            .show(ui, |plot| plot.line(line));
    }

    /// `corners` is `None` while the region is being drawn.
    pub fn inspect_ui(
        &self,
        ui: &mut Ui,
        corners: Option<(Point, Point)>,
        measured: &mut Fetched,
        view: &mut View,
    ) {
        let Some(file) = self.file else {
            return drop(text::muted(ui, "It will be measured once the scan is saved."));
        };
        let Some((from, to)) = corners else { return };
        let [across, down] = self.bounds(from, to);
        let pixels = |(first, last): (f64, f64), count: usize| {
            (first * count as f64) as usize..(last * count as f64).ceil() as usize
        };
        let request = Request::Gallery(GalleryRequest::Measure {
            file: file.into(),
            channel: self.signal.label(),
            columns: pixels(across, self.size.0),
            rows: pixels(down, self.size.1),
        });
        let is_current = measured.answers(&request);
        match measured.get(request, view.calls).filter(|_| is_current) {
            Some(Ok(Response::Text(report))) => {
                let report = Label::new(Font::Code.text(report.replace("\n  ", "\n"))).wrap();
                ScrollArea::vertical().auto_shrink(false).show(ui, |ui| ui.add(report));
            }
            Some(Err(error)) => widgets::error(ui, &error.message),
            _ => drop(text::muted(ui, "Measuring…")),
        }
    }
}
