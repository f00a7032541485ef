//! The `history` tool. Its text is fit to show to the operator as it is.

use journal::dates::minute_of;
use record::{Body, Entry, Mode, Run, RunId};

use crate::account::Account;
use crate::selection::Selection;
use crate::text::{counted, shorten};
use crate::{Memory, Result, rules};

const MOST_RUNS: usize = 20;
const MOST_BYTES: usize = 8000;

impl Memory {
    /// Covers the runs before `asking`. `None` if the selection names none of them.
    pub fn history(&self, selection: &str, asking: RunId) -> Result<Option<String>> {
        let last = self.journal.runs(Some(asking), 1)?.pop().map_or(0, |run| run.id.0);
        let ranges = match Selection::read(selection, last) {
            Selection::Count => return self.count_before(asking).map(Some),
            Selection::Rules => return self.rule_stories().map(Some),
            Selection::Runs(ranges) => ranges,
        };
        let is_selected = |id: &u32| ranges.iter().any(|range| range.contains(id));
        let selected: Vec<u32> = (1..=last).rev().filter(is_selected).collect();
        let runs = selected.iter().take(MOST_RUNS).map(|&id| self.journal.run(RunId(id)));
        let runs: Vec<Run> = runs.filter_map(Result::transpose).collect::<Result<_>>()?;
        match runs.as_slice() {
            [] => Ok(None),
            [run] => self.one_run(run).map(Some),
            newest => self.several_runs(newest, selected.len(), asking).map(Some),
        }
    }

    fn count_before(&self, asking: RunId) -> Result<String> {
        let agent = self.journal.count_runs(Mode::Agent, asking)? as usize;
        let chat = self.journal.count_runs(Mode::Chat, asking)? as usize;
        Ok(match agent + chat {
            0 => "There have been no runs before this one.".into(),
            runs => {
                let runs = counted(runs, "run");
                format!("We have done {runs} before this one: {agent} agent and {chat} chat.")
            }
        })
    }

    fn rule_stories(&self) -> Result<String> {
        let rules = self.journal.rules()?;
        if rules.is_empty() {
            return Ok("You have set no rules. The built-in protection always applies.".into());
        }
        let stories = rules.iter().map(rules::story).collect::<Vec<_>>().join("\n");
        if stories.len() <= MOST_BYTES {
            return Ok(stories);
        }
        let lines = rules.iter().map(rules::line).collect::<Vec<_>>().join("\n");
        Ok(format!(
            "You have set {}.\n{}",
            counted(rules.len(), "rule"),
            shorten(&lines, MOST_BYTES)
        ))
    }

    fn one_run(&self, run: &Run) -> Result<String> {
        let entries = self.journal.entries(run.id)?;
        let account = Account::new(run, &entries);
        let causes = account.causes();
        let mut lines = vec![account.full()];
        lines.push(format!("Started {} on {}.", minute_of(run.started), run.instrument));
        let mut acting = self.journal.rules()?;
        acting.retain(|rule| causes.iter().any(|cause| cause.contains(&rule.rule)));
        lines.extend(acting.iter().map(rules::story));
        lines.extend(
            ground_of_last_plan(&entries).map(|it| format!("Seen before its last plan:\n{it}")),
        );
        Ok(shorten(&lines.join("\n"), MOST_BYTES))
    }

    fn several_runs(&self, newest_first: &[Run], selected: usize, asking: RunId) -> Result<String> {
        let mut lines = Vec::new();
        let mut bytes = 0;
        for run in newest_first {
            let brief = Account::new(run, &self.journal.entries(run.id)?).brief();
            let brief = shorten(&brief, MOST_BYTES / 4);
            bytes += brief.len();
            if bytes > MOST_BYTES {
                break;
            }
            lines.push(brief);
        }
        if lines.len() < selected {
            let shown = lines.len();
            lines.push(format!(
                "These are the newest {shown} of {selected}; ask for others by number."
            ));
        }
        lines.push(self.count_before(asking)?);
        lines.reverse();
        Ok(lines.join("\n"))
    }
}

/// What `inspect` showed last before the run's last plan. Code words it, unlike a model's thoughts.
fn ground_of_last_plan(entries: &[Entry]) -> Option<&str> {
    let mut before = entries.iter().rev().skip_while(|it| !matches!(it.body, Body::Plan { .. }));
    before.find_map(|entry| match &entry.body {
        Body::Observation { tool, text } if tool == "inspect" => Some(text.as_str()),
        _ => None,
    })
}
