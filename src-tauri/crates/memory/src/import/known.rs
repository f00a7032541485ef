//! What is on record already although no fingerprint says so.

use std::collections::HashSet;

use journal::{Match, NewImport};
use record::{Body, EntryId};

use super::{Item, When};
use crate::export::{CAVEAT_START, ENTRY_START, markdown};
use crate::{Memory, Result};

impl Memory {
    /// Takes out the lines that this data folder exported, and counts them.
    pub(super) fn drop_own_lines(&self, items: &mut Vec<Item>) -> Result<u32> {
        let mut own = HashSet::new();
        for item in &*items {
            let found = item.exported_as.map(|id| self.entry(id)).transpose()?.flatten();
            if found.is_some_and(|Match { entry, .. }| {
                item.at == Some(When::Exact(entry.at)) && item.text == entry.body.to_string()
            }) {
                own.insert(item.line);
            }
        }
        items.retain(|item| !own.contains(&item.line));
        Ok(own.len() as u32)
    }

    /// The same for Markdown. What somebody wrote in between stays, on its own line.
    pub(super) fn blank_own_blocks(&self, text: &str) -> Result<(String, u32)> {
        let (mut kept, mut done, mut count) = (String::new(), 0, 0);
        for (start, _) in text.match_indices(ENTRY_START) {
            let id = text[start + ENTRY_START.len()..].split('*').next();
            let Some(id) = id.and_then(|id| id.parse().ok()).filter(|_| start >= done) else {
                continue;
            };
            let Some(found) = self.entry(EntryId(id))? else { continue };
            let Some(after) = text[start..].strip_prefix(markdown(&found).trim_end()) else {
                continue;
            };
            let caveat = after.trim_start().strip_prefix(CAVEAT_START);
            let after = caveat.map_or(after, |it| it.trim_start_matches(|c| c != '\n'));
            let before = &text[done..start];
            let before = before.strip_suffix(&self.heading(&found.entry)?).unwrap_or(before);
            let end = text.len() - after.len();
            kept += before;
            kept.extend(text[done + before.len()..end].matches('\n'));
            (done, count) = (end, count + 1);
        }
        Ok((kept + &text[done..], count))
    }

    /// The fingerprints of version 0.1.0 hang on the time zone and on how it read dates. So while a
    /// file holds most of what that version read from it, each in its place, those are known.
    pub(super) fn drop_early_imports(
        &self,
        path: &str,
        entries: &mut Vec<NewImport>,
    ) -> Result<()> {
        let early: HashSet<(String, String)> = self.journal.early_imports(path)?;
        let is_early = |entry: &NewImport| {
            matches!(&entry.body, Body::Imported { reference, text, .. }
                if !early.is_empty() && early.contains(&(reference.clone(), text.clone())))
        };
        if 2 * entries.iter().filter(|entry| is_early(entry)).count() > early.len() {
            entries.retain(|entry| !is_early(entry));
        }
        Ok(())
    }

    fn entry(&self, id: EntryId) -> Result<Option<Match>> {
        Ok(self.journal.matches(&[id])?.pop())
    }
}
