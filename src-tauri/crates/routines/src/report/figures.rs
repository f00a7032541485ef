//! The report's pictures, drawn from the saved files and held in the page itself.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use data::{DataFile, Export, Selection, Signal, Value};
use maud::{Markup, html};

use super::{caption, evenly, local};
use crate::digest::Datum;
use crate::files::load;

const MOST_SWEEPS: usize = 6;
const MOST_CURVES: usize = 64;
const MOST_POINTS: usize = 400;
/// The corners of a plot's frame, in a picture of 520 by 300.
const LEFT: f32 = 78.0;
const RIGHT: f32 = 500.0;
const TOP: f32 = 14.0;
const BOTTOM: f32 = 256.0;

/// Each has its scale bar and colour scale.
pub fn thumbnails(folder: &Path, images: &[&Datum]) -> Markup {
    let picture = |datum: &Datum| {
        let png = load(folder, &datum.file)?.export(Export::Png, &Selection::default());
        png.map(|png| BASE64_STANDARD.encode(png)).map_err(|error| error.to_string())
    };
    html! {
        div.gallery {
            @for datum in images {
                figure {
                    @match picture(datum) {
                        Ok(png) => { img alt=(datum.file) src={ "data:image/png;base64," (png) }; }
                        Err(why) => { p.warning { (why) } }
                    }
                    figcaption { (local(datum.at, "%H:%M")) " " (caption(datum)) br; code { (datum.file) } }
                }
            }
        }
    }
}

/// The spectra of one sweep share a plot for each signal.
pub fn spectra(folder: &Path, all: &[&Datum]) -> Markup {
    let mut sweeps: Vec<Vec<&Datum>> = Vec::new();
    for &datum in all {
        match sweeps.iter_mut().find(|sweep| sweep[0].action == datum.action) {
            Some(sweep) => sweep.push(datum),
            None => sweeps.push(vec![datum]),
        }
    }
    html! {
        @if sweeps.len() > MOST_SWEEPS { p.muted { "The first " (MOST_SWEEPS) " of " (sweeps.len()) " sweeps." } }
        @for sweep in sweeps.iter().take(MOST_SWEEPS) { (sweep_plots(folder, sweep)) }
    }
}

fn sweep_plots(folder: &Path, sweep: &[&Datum]) -> Markup {
    let loaded = |datum: &Datum| Some((load(folder, &datum.file).ok()?, datum.suspicion.is_some()));
    let files: Vec<(DataFile, bool)> =
        evenly(sweep, MOST_CURVES).into_iter().filter_map(loaded).collect();
    let signals = files.first().map_or(&[][..], |(file, _)| &file.channels[1..]);
    html! {
        p {
            code { (sweep[0].action) } ": " (files.len()) " of " (sweep.len())
            span.muted { ", from blue for the first to orange for the last. Suspect ones are dashed." }
        }
        div.plots { @for signal in signals.iter().take(2) { (plot(&files, &signal.label())) } }
    }
}

fn plot(files: &[(DataFile, bool)], label: &str) -> Markup {
    let curves: Vec<(&Signal, &Signal, bool)> = (files.iter())
        .filter_map(|(file, suspect)| {
            Some((file.channels.first()?, file.channel(label)?, *suspect))
        })
        .collect();
    let Some(&(swept, measured, _)) = curves.first() else { return html! {} };
    let across = Axis::of(curves.iter().map(|curve| curve.0), LEFT, RIGHT);
    let up = Axis::of(curves.iter().map(|curve| curve.1), BOTTOM, TOP);
    let points = |x: &Signal, y: &Signal| -> String {
        let pairs = x.values.iter().zip(&y.values).filter(|(x, y)| (*x + *y).is_finite());
        let pairs = pairs.step_by(x.values.len().div_ceil(MOST_POINTS).max(1));
        pairs.map(|(x, y)| format!("{:.1},{:.1} ", across.place(*x), up.place(*y))).collect()
    };
    let hue = |index: usize| 215 + 170 * index / (curves.len() - 1).max(1);
    html! {
        svg viewBox="0 0 520 300" role="img" aria-label=(label) {
            @for (place, text) in across.ticks(swept) {
                line x1=(place) x2=(place) y1=(TOP) y2=(BOTTOM) {}
                text x=(place) y=(BOTTOM + 17.0) text-anchor="middle" { (text) }
            }
            @for (place, text) in up.ticks(measured) {
                line x1=(LEFT) x2=(RIGHT) y1=(place) y2=(place) {}
                text x=(LEFT - 6.0) y=(place + 4.0) text-anchor="end" { (text) }
            }
            text x=((LEFT + RIGHT) / 2.0) y="294" text-anchor="middle" { (label) " against " (swept.label()) }
            @for (index, &(x, y, suspect)) in curves.iter().enumerate() {
                polyline.suspect[suspect] points=(points(x, y)) stroke={ "hsl(" (hue(index)) " 70% 50%)" } {}
            }
        }
    }
}

struct Axis {
    low: f32,
    high: f32,
    from: f32,
    to: f32,
}

impl Axis {
    fn of<'a>(signals: impl Iterator<Item = &'a Signal>, from: f32, to: f32) -> Self {
        let values: Vec<f32> = signals.flat_map(|signal| &signal.values).copied().collect();
        let (low, high) = data::value_range(&values, 0.0);
        Self { low, high, from, to }
    }

    fn place(&self, value: f32) -> f32 {
        let span = self.high - self.low;
        let share = if span > 0.0 { (value - self.low) / span } else { 0.5 };
        self.from + share * (self.to - self.from)
    }

    /// At round values.
    fn ticks(&self, signal: &Signal) -> Vec<(f32, String)> {
        let (low, high) = (f64::from(self.low), f64::from(self.high));
        if high <= low {
            return Vec::new();
        }
        let step = data::round_down((high - low) / 3.0);
        let tick = |multiple: i64| {
            let value = Value { value: multiple as f64 * step, unit: signal.unit.clone() };
            (self.place(value.value as f32), format!("{value:.4}"))
        };
        ((low / step).ceil() as i64..=(high / step).floor() as i64).map(tick).collect()
    }
}
