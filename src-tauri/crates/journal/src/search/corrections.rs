//! Finds an entry by the words with which the operator corrected a memo of it.

use record::EntryId;
use rusqlite::{Connection, params};
use script::prose;

use super::{Posting, Postings, Term, quantity_tag, quoted};
use crate::Result;
use crate::sql::Sql;

/// Those that have been neither retracted nor corrected again.
const STANDING: &str = "SELECT new.id, new.entry, new.words
                        FROM memos old INDEXED BY memos_outdated
                        CROSS JOIN memos new ON new.id = old.successor
                        WHERE old.state <> 'current' AND old.state = 'corrected'
                          AND new.state NOT IN ('corrected', 'retracted')";

/// Adds to each term's list the entries whose corrections hold the term.
pub fn complete(db: &Connection, terms: &[Term], lists: &mut [Postings]) -> Result<()> {
    let corrections: Vec<(u32, u32, String)> = db.all(STANDING, [], |row| row.try_into())?;
    for (memo, entry, words) in corrections {
        let holds = |phrases: &[String]| -> Result<bool> {
            let any = Vec::from_iter(phrases.iter().map(|it| quoted(it))).join(" OR ");
            let sql = "SELECT 1 FROM memo_search WHERE words MATCH ? AND rowid = ?";
            Ok(db.first(sql, params![any, memo], |_| Ok(()))?.is_some())
        };
        let posting = Posting { entry: EntryId(entry), is_first_hand: true };
        for (term, list) in terms.iter().zip(&mut *lists) {
            let is_held = match term {
                Term::Phrase(phrase) => holds(std::slice::from_ref(phrase))?,
                Term::Related(phrases) => holds(phrases)?,
                Term::Quantity(asked) => (prose::quantities(&words).into_iter())
                    .any(|said| quantity_tag(said) == quantity_tag(*asked)),
                Term::Period(_) => false,
            };
            if is_held && !list.found.contains(&posting) {
                list.found.push(posting);
            }
        }
    }
    Ok(())
}
