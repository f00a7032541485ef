//! One self-contained page for a run or a night. All text passes through maud, which escapes it.

mod figures;

use api::Span;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use journal::Journal;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use record::{Run, Status};
use spm::{Action, Seconds, Settings};

use crate::digest::{Datum, Digest, Remark, counted};
use crate::{Error, Mistake};

const STYLE: &str = include_str!("report/style.css");
/// The page loads nothing and runs nothing.
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const MOST_RUNS: u32 = 500;
const MOST_REMARKS: usize = 100;
const MOST_IMAGES: usize = 48;
const MOST_SUSPECT_IMAGES: usize = 12;

/// Oldest first, and never empty.
pub fn runs_in(journal: &Journal, span: Span) -> Result<Vec<Run>, Error> {
    if let Span::Run(id) = span {
        return Ok(vec![journal.run(id)?.ok_or(journal::Error::NoRun(id))?]);
    }
    let mut runs = journal.runs(None, MOST_RUNS)?;
    let end = |run: &Run| run.ended.unwrap_or_else(|| journal.now());
    let last = runs.last().map(end).ok_or_else(|| Mistake("There is no run to report.".into()))?;
    let night = SignedDuration::from_hours(Span::NIGHT_HOURS.into());
    runs.retain(|run| last.duration_since(end(run)) <= night);
    Ok(runs)
}

/// `now` is what the instrument reports at this moment, if it is connected.
pub fn page(journal: &Journal, runs: &[Run], now: Option<Settings>) -> Result<String, Error> {
    let entries: Result<Vec<_>, _> = runs.iter().map(|run| journal.entries(run.id)).collect();
    let digest = Digest::of(entries?.into_iter().flatten());
    let title = match runs {
        [first, .., last] => format!("Runs {} to {}", first.id, last.id),
        _ => runs.iter().map(|run| format!("Run {}", run.id)).collect(),
    };
    let (folder, interventions) = (journal.folder(), digest.interventions());
    let (images, spectra): (Vec<&Datum>, Vec<&Datum>) =
        digest.data.iter().partition(|datum| datum.action == Action::Scan);
    let (sound, suspect): (Vec<&Datum>, Vec<&Datum>) =
        images.into_iter().partition(|it| it.suspicion.is_none());
    let references = evenly(&digest.references.iter().collect::<Vec<_>>(), 2);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (title) " · Tipwright" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    h1 { (title) }
                    @if runs.iter().any(|run| run.simulated) { span.chip.simulated { "simulated data" } }
                    p.muted { "Written by Tipwright on " (local(journal.now(), "%Y-%m-%d at %H:%M %Z")) }
                }
                (tiles(&digest, interventions.len()))
                section { h2 { "The tip now" } (tip(&digest, now)) }
                section { h2 { "Done" } (run_table(runs)) (remarks(&digest.results, "")) }
                section { h2 { "Skipped" } (remarks(&digest.skipped, "Nothing was skipped.")) }
                section {
                    h2 { "Suspect" }
                    (data_table(&digest.suspects().collect::<Vec<_>>(), "No data was flagged."))
                    (figures::thumbnails(folder, &evenly(&suspect, MOST_SUSPECT_IMAGES)))
                }
                section {
                    h2 { "Rule interventions" }
                    @if interventions.is_empty() { p.muted { "No rule stepped in." } }
                    ul { @for line in interventions.iter().take(MOST_REMARKS) { li { (line) } } }
                }
                section { h2 { "Trouble and alerts" } (remarks(&digest.trouble, "There was none.")) }
                @if !digest.logs.is_empty() { section { h2 { "Log" } (remarks(&digest.logs, "")) } }
                @if !sound.is_empty() {
                    section {
                        h2 { "Images" }
                        @if sound.len() > MOST_IMAGES {
                            p.muted { (MOST_IMAGES) " of " (sound.len()) ", evenly spaced." }
                        }
                        (figures::thumbnails(folder, &evenly(&sound, MOST_IMAGES)))
                    }
                }
                @if !spectra.is_empty() { section { h2 { "Spectra" } (figures::spectra(folder, &spectra)) } }
                @if !references.is_empty() {
                    section { h2 { "First and last reference" } (figures::thumbnails(folder, &references)) }
                }
                details {
                    summary { "All " (counted(digest.data.len(), "measurement", "measurements")) }
                    (data_table(&digest.data.iter().collect::<Vec<_>>(), ""))
                }
            }
        }
    };
    Ok(page.into_string())
}

fn tiles(digest: &Digest, interventions: usize) -> Markup {
    let suspects = digest.suspects().count();
    let tiles = [
        (digest.data.len() - suspects, "sound measurements", false),
        (suspects, "suspect", true),
        (digest.skipped.len(), "skipped", true),
        (interventions, "rule interventions", false),
        (digest.attempts as usize, "pulses and pokes", false),
    ];
    html! {
        div.tiles {
            @for (count, name, warns) in tiles {
                div.tile.warning[warns && count > 0] { strong { (count) } (name) }
            }
        }
    }
}

fn tip(digest: &Digest, now: Option<Settings>) -> Markup {
    html! {
        p {
            @match (now, digest.settings) {
                (Some(now), _) => { "Read as this page was written: " strong { (now) } "." }
                (None, Some((at, then))) => {
                    "Last read back on " (local(at, "%b %-d at %H:%M")) ": " strong { (then) } "."
                }
                (None, None) => { strong.warning { "The instrument's state is unknown." } }
            }
        }
        (remarks(&digest.tip.iter().chain(&digest.parking).cloned().collect::<Vec<_>>(), ""))
        @if digest.tip.is_none() { p.muted { "There is no verdict on the tip as it is now." } }
    }
}

fn run_table(runs: &[Run]) -> Markup {
    let length = |run: &Run| {
        run.ended.map(|ended| Seconds::between(run.started, ended).roughly()).unwrap_or_default()
    };
    html! {
        table {
            tr { th { "Run" } th { "Began" } th { "Took" } th { "Status" } th { "Instrument" } th { "Request" } }
            @for run in runs {
                tr {
                    td { (run.id) }
                    td.when { (local(run.started, "%b %-d %H:%M")) }
                    td.when { (length(run)) }
                    td.warning[run.status != Status::Done] { (run.status.to_string().replace('_', " ")) }
                    td { (run.instrument) @if run.simulated { " (simulated)" } }
                    td { code { (run.request) } }
                }
            }
        }
    }
}

fn data_table(data: &[&Datum], if_empty: &str) -> Markup {
    html! {
        @if data.is_empty() { p.muted { (if_empty) } }
        table {
            @for datum in data {
                tr {
                    td.when { (local(datum.at, "%H:%M:%S")) }
                    td.when { code { (datum.file) } }
                    td { (caption(datum)) }
                    td.warning { @if let Some(why) = &datum.suspicion { (why) } }
                }
            }
        }
    }
}

/// Of too many, the newest are shown.
fn remarks(all: &[Remark], if_empty: &str) -> Markup {
    let hidden = all.len().saturating_sub(MOST_REMARKS);
    html! {
        @if all.is_empty() && !if_empty.is_empty() { p.muted { (if_empty) } }
        @if hidden > 0 { p.muted { "The journal has " (hidden) " earlier ones." } }
        table {
            @for Remark { at, text } in &all[hidden..] {
                tr { td.when.muted { (local(*at, "%H:%M:%S")) } td.text { (text) } }
            }
        }
    }
}

fn caption(datum: &Datum) -> String {
    let at = datum.settings.map(|it| format!(" at {}, {}", it.bias, it.setpoint));
    format!("{}{}", datum.action.kind(), at.unwrap_or_default())
}

fn local(at: Timestamp, format: &str) -> String {
    at.to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}

/// At most `most`, which is two or more, from the first to the last.
fn evenly<T: Copy>(all: &[T], most: usize) -> Vec<T> {
    if all.len() <= most {
        return all.to_vec();
    }
    (0..most).map(|n| all[n * (all.len() - 1) / (most - 1)]).collect()
}
