//! The marks that the map and the scan share.

use api::spm::{ActionKind, Frame};
use api::{Place, Site, Spoiled};
use egui::{Align2, Color32, vec2};
use script::{Region, Rule};

use super::canvas::Canvas;
use crate::design::tokens::{INK, Palette};
use crate::state::State;

/// What lies on the ground under the tip.
pub struct Marks<'a> {
    /// Oldest first.
    pub sites: Vec<&'a Site>,
    pub spoiled: &'a [Spoiled],
    /// The spectra in the chart, with their colours.
    pub charted: Vec<(&'a Site, Color32)>,
}

impl Marks<'_> {
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = (&Site, Frame)> {
        self.sites.iter().filter_map(|site| match site.place {
            Place::Frame(frame) => Some((*site, frame)),
            Place::Point(_) => None,
        })
    }

    pub fn paint(&self, canvas: &Canvas, palette: &Palette, state: &State) {
        for patch in self.spoiled {
            canvas.disc(patch.center, patch.radius, palette.caution, "spoiled");
        }
        for (region, kinds) in forbidden(state) {
            let kinds: Vec<String> = kinds.iter().map(ToString::to_string).collect();
            canvas.disc(
                region.center,
                region.radius,
                palette.danger,
                &format!("no {}", kinds.join(", ")),
            );
        }
        for site in &self.sites {
            if let Place::Point(point) = site.place {
                let charted = self.charted.iter().find(|(charted, _)| charted.file == site.file);
                canvas.dot(point, charted.map_or(palette.faint, |(_, tone)| *tone));
            }
        }
        if let Some(now) = state.bench.readings().filter(|_| state.readings_are_fresh()) {
            canvas.cross(now.tip, INK);
        }
    }

    pub fn paint_next_frame(canvas: &Canvas, frame: Frame, palette: &Palette) {
        canvas.region(frame, palette.accent);
        let corners = frame.corners().map(|corner| canvas.screen(corner));
        let top = corners.into_iter().reduce(|a, b| if b.y < a.y - 1.0 { b } else { a });
        canvas.tag(top.unwrap_or_default() - vec2(0.0, 3.0), Align2::LEFT_BOTTOM, "next");
    }
}

/// Each region that a rule in force names, with what is forbidden there.
pub fn forbidden(state: &State) -> Vec<(Region, Vec<ActionKind>)> {
    let records = state.rules.rules.iter().map(|rule| &rule.record);
    let binding =
        records.filter(|it| it.binds(state.is_simulated()) && it.rule.starts_with("forbid"));
    let mut regions: Vec<(Region, Vec<ActionKind>)> = Vec::new();
    for record in binding {
        if let Ok(Rule::Forbid { kind, region: Some(region) }) = record.rule.parse() {
            match regions.iter_mut().find(|(known, _)| *known == region) {
                Some((_, kinds)) => kinds.push(kind),
                None => regions.push((region, vec![kind])),
            }
        }
    }
    regions
}

/// Whether its coordinates are those of the ground under the tip now.
pub fn is_present(site: &Site, state: &State) -> bool {
    !site.is_left_behind && state.identity().is_none_or(|it| it.simulated == site.simulated)
}
