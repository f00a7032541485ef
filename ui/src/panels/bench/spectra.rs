//! Spectra, one over another.

use data::Selection;
use egui::{Color32, Ui};
use egui_plot::Line;

use crate::design::{text, widgets};
use crate::panels::charts::{self, Scale};
use crate::state::Loaded;

const SLOPE: &str = "dI/dV";

pub struct Curve<'a> {
    pub name: String,
    pub tone: Color32,
    pub loaded: &'a Loaded,
}

#[derive(Default)]
pub struct Spectra {
    /// A channel's label, or [`SLOPE`].
    chosen: Option<String>,
}

impl Spectra {
    /// Fills the rest of `ui`. The first curve leads: those that swept something else are left out.
    pub fn ui(&mut self, ui: &mut Ui, title: &str, curves: &[Curve]) {
        let Some(leader) = curves.first().map(|curve| curve.loaded) else { return };
        let Some(swept) = leader.data.channels.first() else { return };
        let labels = leader.data.channels.iter().skip(1).map(data::Signal::label);
        let choices: Vec<String> =
            labels.chain(leader.conductance.as_ref().map(|_| SLOPE.into())).collect();
        let usual = || leader.data.select(&Selection::default()).ok().map(data::Signal::label);
        let shown = self
            .chosen
            .clone()
            .filter(|it| choices.contains(it))
            .or_else(usual)
            .unwrap_or_default();

        let is_alike = |curve: &&Curve| {
            curve.loaded.data.channels.first().is_some_and(|it| it.unit == swept.unit)
        };
        let drawn: Vec<_> = curves
            .iter()
            .filter(is_alike)
            .map(|curve| (curve, points(curve.loaded, &shown)))
            .collect();
        let along = |axis: usize| {
            drawn.iter().flat_map(move |(_, points)| points.iter().map(move |it| it[axis]))
        };
        let unit = leader.data.channel(&shown).map_or("S", |signal| &signal.unit);
        let (x, y) = (Scale::fitting(&swept.unit, along(0)), Scale::fitting(unit, along(1)));

        let heading = |ui: &mut Ui| {
            text::strong(ui, title);
            text::caption(ui, format!("{} against {}", y.unit, x.unit));
        };
        widgets::row(ui, heading, |ui| {
            widgets::menu(ui, &shown, |ui| {
                for choice in choices {
                    if ui.selectable_label(choice == shown, &choice).clicked() {
                        self.chosen = Some(choice);
                    }
                }
            });
        });
        let spacing = (ui.available_size().min_elem() / 8.0).max(charts::TICK_SPACING);
        let plot = charts::plot(ui, (leader.revision, &shown), spacing);
        charts::with_readout(plot, [(&swept.unit, x.factor), (unit, y.factor)]).show(ui, |plot| {
            for (curve, points) in drawn.iter().rev() {
                let points: Vec<_> =
                    points.iter().map(|[a, b]| [a * x.factor, b * y.factor]).collect();
                plot.line(
                    Line::new(&curve.name, points).color(curve.tone).width(1.5).allow_band(false),
                );
            }
        });
    }
}

/// In SI units.
fn points(loaded: &Loaded, channel: &str) -> Vec<[f64; 2]> {
    match (loaded.data.channels.first(), loaded.data.channel(channel), &loaded.conductance) {
        (Some(swept), Some(signal), _) => {
            let pairs =
                swept.values.iter().zip(&signal.values).map(|(x, y)| [*x, *y].map(f64::from));
            pairs.filter(|pair| pair.iter().all(|it| it.is_finite())).collect()
        }
        (_, _, Some(slope)) if channel == SLOPE => {
            slope.bias_v.iter().zip(&slope.didv_s).map(|(x, y)| [*x, *y]).collect()
        }
        _ => Vec::new(),
    }
}
