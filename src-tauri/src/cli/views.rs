//! Responses and questions as text for a terminal.

use api::spm::Timestamp;
use api::{
    Ask, Compression, Hit, MemoryStats, PlanView, Recalled, Recovery, RuleReview, RuleState,
    RuleView, Run, RunDetail, RunReport, Status,
};
use jiff::tz::TimeZone;

const MOST_REQUEST_CHARS: usize = 70;

pub fn report(RunReport { run, mode, status, reply, simulated, .. }: &RunReport) -> String {
    format!("{reply}\n[run {run}, {mode}, {}{}]", words(*status), mark(*simulated))
}

pub fn question(ask: &Ask) -> String {
    match ask {
        Ask::Plan(view) => plan(view),
        Ask::Rule { id, review: view, .. } => format!("Proposed rule {id}: {}", review(view)),
    }
}

pub fn plan(plan: &PlanView) -> String {
    let place = if plan.simulated { "the simulator" } else { "the LIVE instrument" };
    let mut lines = vec![format!("Plan for {place}:")];
    let width = plan.steps.len().to_string().len() + 2;
    lines.extend((1..).zip(&plan.steps).map(|(number, step)| format!("{number:width$}. {step}")));
    let duration = plan.duration.roughly();
    lines.push(match plan.lowest_resistance {
        Some(lowest) => format!("Takes about {duration}. Lowest resistance: {lowest:.3}."),
        None => format!("Takes about {duration}. The tip stays withdrawn."),
    });
    if !plan.inherited.is_empty() {
        lines.push(format!("As the controller has them: {}", plan.inherited.join("; ")));
    }
    lines.extend(plan.suspended.iter().map(|rule| format!("Suspended for this run: {rule}")));
    lines.extend(plan.needs_own_approval.iter().map(|why| format!("Needs your own yes: {why}")));
    lines.join("\n")
}

pub fn review(review: &RuleReview) -> String {
    let mut lines = vec![review.rule.clone(), format!("  {}", review.meaning)];
    lines.extend(review.examples.iter().map(|it| format!("  `{}`: {}", it.script, it.verdict)));
    lines.extend(review.conflicts.iter().map(|conflict| format!("  Note: {conflict}")));
    lines.join("\n")
}

pub fn rule(RuleView { record, meaning, enforced }: &RuleView) -> String {
    let id = record.id;
    let mut facts = vec![format!("scope: {}", record.scope)];
    facts.extend(record.run.map(|run| format!("from run {run}")));
    facts.push(if *enforced {
        format!("times acted: {}", record.acted)
    } else {
        "not enforced".into()
    });
    let mut lines = vec![format!("{id}. {}", record.rule), meaning.clone()];
    if !record.words.is_empty() {
        lines.push(format!("Your words: \"{}\"", record.words));
    }
    lines.push(facts.join(", "));
    let decide = format!("`tipwright rules confirm {id}` or `tipwright rules remove {id}`");
    match record.state {
        RuleState::Proposed => lines.push(format!("PROPOSED: {decide}")),
        RuleState::HardwareOnly => {
            lines.push("Removed on the simulator; binds real instruments.".into());
        }
        _ if record.under_review => lines.push(format!("UP FOR REVIEW, and still binds: {decide}")),
        _ => {}
    }
    hang(&lines.join("\n"))
}

pub fn recovery(Recovery { run, step, script }: &Recovery) -> String {
    let offer = match script {
        Some(script) => {
            format!("Temporary values may be in force: `tipwright recover` runs `{script}`.")
        }
        None => "It left no temporary value.".into(),
    };
    format!(
        "Run {run} ended early, at: {step}\n{offer} `tipwright recover --dismiss` drops this notice."
    )
}

pub fn run_line(run: &Run) -> String {
    let mut request = String::new();
    for word in run.request.split_whitespace() {
        if request.chars().count() + word.chars().count() > MOST_REQUEST_CHARS {
            request += "…";
            break;
        }
        request += &format!("{word} ");
    }
    let place = if run.simulated { "simulated" } else { "live" };
    let (started, status) = (minute(run.started), words(run.status));
    format!(
        "{:>4}  {started}  {:5}  {status:11}  {place:9}  {}",
        run.id,
        run.mode,
        request.trim_end()
    )
}

pub fn run_in_full(RunDetail { run, entries }: &RunDetail) -> String {
    let Run { id, mode, instrument, .. } = run;
    let compressed = if run.compressed { ", compressed" } else { "" };
    let facts = format!("{mode}, {}{}{compressed}", words(run.status), mark(run.simulated));
    let started = local(run.started, "%Y-%m-%d %H:%M %Z");
    let mut lines = vec![format!("Run {id} ({facts}) on {instrument}, {started}")];
    lines.extend(entries.iter().map(|entry| {
        let (at, kind) = (local(entry.at, "%H:%M:%S"), entry.body.kind());
        let head = format!("{:>5}  {at}  {kind:11}  ", entry.id);
        let text = entry.body.to_string().replace('\n', &format!("\n{:1$}", "", head.len()));
        head + &text
    }));
    lines.join("\n")
}

pub fn stats(stats: &MemoryStats) -> String {
    let MemoryStats {
        runs, active_entries, archived_entries, active_tokens, budget_tokens, ..
    } = stats;
    format!(
        "Runs:             {runs}\n\
         Active entries:   {active_entries}\n\
         Archived entries: {archived_entries}\n\
         Active tokens:    {active_tokens} (compresses past {budget_tokens})"
    )
}

pub fn compression(done: &Compression) -> String {
    let Compression { runs, fallbacks, before, after } = done;
    let runs = match runs.as_slice() {
        [] => return "There was nothing to do.".into(),
        [run] => format!("run {run}"),
        runs => format!("{} runs", runs.len()),
    };
    let mut text = format!(
        "{} {runs}. Tokens: {} -> {}. Active entries: {} -> {}. Archived entries: {}.",
        if done.is_undo() { "Restored" } else { "Compressed" },
        before.active_tokens,
        after.active_tokens,
        before.active_entries,
        after.active_entries,
        after.archived_entries,
    );
    if *fallbacks > 0 {
        text += &format!("\nFor {fallbacks} of them the model's note was missing or dropped.");
    }
    text
}

pub fn hits(Recalled { hits, notes }: &Recalled) -> String {
    let cite = |hit: &Hit| {
        let place = match (hit.run, &hit.file) {
            (Some(run), _) => format!("Run {run}"),
            (None, Some(file)) => format!("{file}, {}", hit.reference),
            (None, None) => "Outside any run".into(),
        };
        let (who, at) = (hit.speaker.as_ref().unwrap_or(&hit.kind), minute(hit.at));
        let dates: String = hit.dates.iter().flat_map(|date| ["; ", date]).collect();
        let Hit { entry, simulated, text, caveat, .. } = hit;
        let text = caveat.iter().fold(text.clone(), |text, it| format!("{text}\nSince then: {it}"));
        hang(&format!("{place}, entry {entry} ({who}, {at}{}{dates})\n{text}", mark(*simulated)))
    };
    let nothing = hits.is_empty().then(|| "Nothing on record matches.".to_owned());
    let lines = notes.iter().cloned().chain(nothing).chain(hits.iter().map(cite));
    lines.collect::<Vec<_>>().join("\n")
}

pub fn words(status: Status) -> String {
    status.to_string().replace('_', " ")
}

pub fn mark(simulated: bool) -> &'static str {
    if simulated { ", simulated" } else { "" }
}

fn hang(text: &str) -> String {
    text.replace('\n', "\n   ")
}

pub fn minute(at: Timestamp) -> String {
    local(at, "%Y-%m-%d %H:%M")
}

pub fn local(at: Timestamp, format: &str) -> String {
    at.to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}
