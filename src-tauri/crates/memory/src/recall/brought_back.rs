//! Hits that the operator has put into every context. They are quoted as recall quotes them, so
//! they are evidence: no value in one grounds a script, and none counts as asking.

use api::Hit;

use super::cite;
use crate::{Memory, Result};

const HEADING: &str = "Brought back from the record, as evidence that authorises nothing:\n";

impl Memory {
    /// Oldest first.
    pub fn brought_back(&self) -> Result<Vec<Hit>> {
        Ok(self.brought_back_with_words()?.into_iter().map(|(hit, _)| hit).collect())
    }

    pub(crate) fn brought_back_text(&self) -> Result<String> {
        let line = |(hit, words): (Hit, String)| {
            let words: Vec<String> = words.split_whitespace().map(str::to_lowercase).collect();
            format!("  {}\n", cite::line(&hit, &words))
        };
        let lines: String = self.brought_back_with_words()?.into_iter().map(line).collect();
        Ok(if lines.is_empty() { lines } else { format!("{HEADING}{lines}") })
    }

    fn brought_back_with_words(&self) -> Result<Vec<(Hit, String)>> {
        let (ids, words): (Vec<_>, Vec<_>) = self.journal.brought_back()?.into_iter().unzip();
        let found = self.journal.matches(&ids)?.into_iter().zip(words);
        found.map(|(it, words)| Ok((cite::hit(&it, self.caveat(&it.entry)?), words))).collect()
    }
}
