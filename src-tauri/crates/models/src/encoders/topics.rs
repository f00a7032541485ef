//! How much each turn of a conversation attends to the one before it.

use std::ops::Range;

use super::Result;
use super::bert::{Bert, MAX_POSITIONS, Sequence};

const FIRST_LAYER: usize = 8;
/// Positions at either end of the sequence, which draw attention whatever they hold.
const MARGIN: usize = 3;
const WINDOW_PIECES: usize = MAX_POSITIONS - 2;
/// What is read of each turn once they do not all fit, so that a window holds at least six.
const TURN_PIECES: usize = WINDOW_PIECES / 6;

pub fn turn_attention(bert: &Bert, mut turns: Vec<Vec<u32>>) -> Result<Vec<f32>> {
    if turns.iter().map(Vec::len).sum::<usize>() > WINDOW_PIECES {
        turns.iter_mut().for_each(|turn| turn.truncate(TURN_PIECES));
    }
    let mut shares = Vec::new();
    for window in windows(&Vec::from_iter(turns.iter().map(Vec::len))) {
        let turns = &turns[window.clone()];
        let attention = bert.attention(Sequence::single(&turns.concat()), FIRST_LAYER)?;
        let spans = usable_positions(turns, attention.len());
        for turn in shares.len() + 1 - window.start..turns.len() {
            let to = |earlier: &Range<usize>| -> f32 {
                attention[spans[turn].clone()].iter().flat_map(|row| &row[earlier.clone()]).sum()
            };
            let total: f32 = spans[..turn].iter().map(to).sum();
            shares.push(if total > 0.0 { to(&spans[turn - 1]) / total } else { 0.0 });
        }
    }
    Ok(shares)
}

/// Runs of turns that fit the model. Each begins with up to half a window of turns that are done.
fn windows(lengths: &[usize]) -> Vec<Range<usize>> {
    fn fitting<'a>(lengths: impl Iterator<Item = &'a usize>, room: usize) -> usize {
        lengths
            .scan(room, |room, &length| room.checked_sub(length).inspect(|&left| *room = left))
            .count()
    }
    let (mut windows, mut done) = (Vec::new(), 0);
    while done.max(1) < lengths.len() {
        let start = done - fitting(lengths[..done].iter().rev(), WINDOW_PIECES / 2);
        done = start + fitting(lengths[start..].iter(), WINDOW_PIECES);
        windows.push(start..done);
    }
    windows
}

/// A turn that lies wholly in a margin is used all the same: its zero would make a false peak.
fn usable_positions(turns: &[Vec<u32>], positions: usize) -> Vec<Range<usize>> {
    let mut end = 1;
    let usable = |turn: &Vec<u32>| {
        let whole = end..end + turn.len();
        end = whole.end;
        let inner = whole.start.max(MARGIN)..whole.end.min(positions.saturating_sub(MARGIN));
        if inner.is_empty() { whole } else { inner }
    };
    turns.iter().map(usable).collect()
}
