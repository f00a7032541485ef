//! The ground that pulses and pokes have spoiled, at the present place on the present sample.

use journal::{Journal, Result};
use record::Spoiled;
use spm::{Action, Meters, Point};

/// How far debris flies.
const DEBRIS_REACH: Meters = Meters(25e-9);
const SAME_SITE: Meters = Meters(2e-9);
/// The oldest are forgotten beyond this, when no clean ground is left anyway.
const MOST_SITES: usize = 2000;

fn key(instrument: &str) -> String {
    format!("spoiled {instrument}")
}

pub fn spoiled(journal: &Journal, instrument: &str) -> Result<Vec<Spoiled>> {
    Ok(journal.kept(&key(instrument))?.unwrap_or_default())
}

/// Before the write is sent, since one that goes unanswered may have been done.
pub(crate) fn foresee(
    journal: &Journal,
    instrument: &str,
    action: Action,
    tip: Point,
) -> Result<()> {
    match action {
        Action::Coarse { .. } => forget(journal, instrument),
        Action::Pulse { .. } | Action::Poke { .. } => {
            let mut sites = spoiled(journal, instrument)?;
            sites.retain(|site| site.center.distance_to(tip) > SAME_SITE);
            sites.push(Spoiled { center: tip, radius: DEBRIS_REACH });
            sites.drain(..sites.len().saturating_sub(MOST_SITES));
            journal.keep(&key(instrument), &sites)
        }
        _ => Ok(()),
    }
}

pub(crate) fn forget(journal: &Journal, instrument: &str) -> Result<()> {
    journal.discard(&key(instrument)).map(drop)
}

/// Debris drifts with the sample.
pub(crate) fn follow(journal: &Journal, instrument: &str, drift: Point) -> Result<()> {
    let mut sites = spoiled(journal, instrument)?;
    sites.iter_mut().for_each(|site| site.center = site.center + drift);
    if sites.is_empty() { Ok(()) } else { journal.keep(&key(instrument), &sites) }
}
