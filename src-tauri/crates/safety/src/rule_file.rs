//! Rules as a text file that a lab can share: one rule a line, under `[microscope]`, `[sample]` or
//! `[tip]`. Comment lines directly above a rule are the words it was taught in.

use std::fmt::Write;

use record::{RuleRecord, Scope};

use crate::Lesson;

pub fn write(records: &[RuleRecord]) -> String {
    let mut text = String::from("# Tipwright rules\n");
    for scope in [Scope::Microscope, Scope::Sample, Scope::Tip] {
        let mut records = records.iter().filter(|record| record.scope == scope).peekable();
        if records.peek().is_some() {
            let _ = write!(text, "\n[{scope}]\n");
        }
        for record in records {
            text.extend(record.words.lines().map(|line| format!("# {line}\n")));
            let _ = writeln!(text, "{}", record.rule);
        }
    }
    text
}

pub fn read(text: &str) -> Result<Vec<Lesson>, script::Error> {
    let mut lessons = Vec::new();
    let mut scope = Scope::Microscope;
    let mut words = Vec::new();
    for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        let line = line.trim_start_matches('\u{feff}').trim();
        if let Some(comment) = line.strip_prefix('#') {
            words.push(comment.trim_start());
            continue;
        }
        if let Some(heading) = heading(line) {
            scope = heading;
        } else if !line.is_empty() {
            let rule = line.parse().map_err(|error: script::Error| error.on_line(number))?;
            lessons.push(Lesson { rule, words: words.join("\n"), scope });
        }
        words.clear();
    }
    Ok(lessons)
}

fn heading(line: &str) -> Option<Scope> {
    line.strip_prefix('[')?.strip_suffix(']')?.trim().to_lowercase().parse().ok()
}
