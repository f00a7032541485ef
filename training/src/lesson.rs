//! Finds a case's answer among the decoder's own pieces. A label that the grammar or the request's
//! values would not allow cannot be found, so it is never taught.

use anyhow::{Context, Result, ensure};
use models::embedded::teaching::{Draft, Head, Line, Piece, Reading, Vocabulary};

use crate::case::Case;

pub struct Lesson {
    pub reading: Reading,
    pieces: Vec<Piece>,
}

impl Lesson {
    pub fn new(case: &Case, allow_asides: bool) -> Result<Self> {
        let reading = Reading::new(&case.request, case.earlier.as_ref());
        let answer = case.answers.first().context("there is no answer")?;
        let line = |head, text| Line { head, text };
        let mut lines = Vec::from_iter(case.looks_back.then(|| line(Head::Earlier, String::new())));
        let find = |opening: &[Line]| {
            let target = [opening, answer].concat();
            let mut pieces = path(&Draft::default(), &target, &reading).context("out of reach")?;
            pieces.reverse();
            anyhow::Ok(pieces)
        };
        let mut pieces = find(&lines)?;
        let changes = answer.iter().any(|line| matches!(line.head, Head::Act | Head::Rule));
        let asks = answer.iter().any(|line| line.head == Head::Ask);
        let left_out =
            pieces.last().map(|last| last.next.unaccounted(&reading)).unwrap_or_default();
        if changes && !asks && !left_out.is_empty() {
            ensure!(allow_asides, "{} is not used", left_out[0]);
            lines.extend(left_out.iter().map(|value| line(Head::Aside, value.to_string())));
            pieces = find(&lines)?;
        }
        Ok(Self { reading, pieces })
    }

    /// Runs of tokens that the model is in turn given and taught to write.
    pub fn runs(&self, vocabulary: &Vocabulary) -> Result<Vec<Vec<u32>>> {
        let mut runs = vec![vocabulary.prompt(&self.reading)?];
        let mut written = Vec::new();
        for piece in &self.pieces {
            written.extend(vocabulary.written(piece)?);
            if !piece.told.is_empty() {
                runs.extend([std::mem::take(&mut written), vocabulary.text(&piece.told)?]);
            }
        }
        runs.push(written);
        Ok(runs)
    }
}

/// The pieces that lead from the draft to the target, last first.
fn path(draft: &Draft, target: &[Line], reading: &Reading) -> Option<Vec<Piece>> {
    if draft.finished {
        return Some(Vec::new());
    }
    let mut pieces =
        draft.pieces(reading).into_iter().filter(|piece| leads_to(&piece.next, target));
    pieces.find_map(|piece| {
        let mut rest = path(&piece.next, target, reading)?;
        rest.push(piece);
        Some(rest)
    })
}

fn leads_to(draft: &Draft, target: &[Line]) -> bool {
    let bare = |line: &Line| line.text.replace([' ', '"', '+'], "");
    let closed = draft.lines.len() - usize::from(!draft.finished);
    let long_enough = if draft.finished { closed == target.len() } else { closed < target.len() };
    long_enough
        && draft.lines.iter().zip(target).enumerate().all(|(index, (line, goal))| {
            line.head == goal.head
                && if index < closed {
                    bare(line) == bare(goal)
                } else {
                    bare(goal).starts_with(&bare(line))
                }
        })
}
