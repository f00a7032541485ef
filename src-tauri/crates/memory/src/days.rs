//! The runs that a context does not show, rolled up by day with exact counts.

use journal::DayCount;

use crate::text::counted;

/// The newest days get a line each, and all before them share one.
const DAYS_APART: usize = 3;

/// With line ends. `counts` are in the order of their days.
pub fn roll_up(counts: &[DayCount]) -> String {
    let days: Vec<&[DayCount]> = counts.chunk_by(|a, b| a.day == b.day).collect();
    let (earlier, newest) = days.split_at(days.len().saturating_sub(DAYS_APART));
    let earlier = earlier.concat();
    [earlier.as_slice()].iter().chain(newest).filter_map(|counts| line(counts)).collect()
}

fn line(counts: &[DayCount]) -> Option<String> {
    let days = match (&counts.first()?.day, &counts.last()?.day) {
        (first, last) if first == last => first.clone(),
        (first, last) => format!("{first} to {last}"),
    };
    let first = counts.iter().map(|count| count.first).min()?;
    let last = counts.iter().map(|count| count.last).max()?;
    let runs = counted(counts.iter().map(|count| count.runs as usize).sum(), "run");
    let modes = split(counts, |count| count.mode.to_string());
    let statuses = split(counts, |count| count.status.to_string().replace('_', " "));
    let places = split(counts, |count| if count.simulated { "simulated" } else { "live" }.into());
    Some(format!("{days}: {runs}, numbers {first} to {last} ({modes}; {statuses}; {places}).\n"))
}

fn split(counts: &[DayCount], name: impl Fn(&DayCount) -> String) -> String {
    let mut sums = std::collections::BTreeMap::new();
    for count in counts {
        *sums.entry(name(count)).or_insert(0) += count.runs;
    }
    Vec::from_iter(sums.iter().map(|(name, runs)| format!("{runs} {name}"))).join(", ")
}
