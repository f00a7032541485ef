//! Ties the adapter to the language that it was trained on.

use std::collections::{BTreeSet, VecDeque};

use strum::VariantArray;

use super::look::BLANKS;
use super::protocol::Draft;
use super::reading::Reading;
use crate::Tool;

/// A hash of what the model reads and may write, found by walking the grammar and the protocol.
/// It changes when they or the tools do, and not when their source is merely reworded.
pub fn fingerprint() -> String {
    let request = "Twice: ±1 V, 2pA, 3 nm, four s, 5 GΩ, 6 deg, 7 nm/s, 8 V/s, 9 Hz, 10 K";
    let reading = Reading::new(request, None);
    let mut seen = BTreeSet::from([reading.shown(), reading.earlier.clone()]);
    seen.extend(Tool::VARIANTS.iter().map(|tool| format!("{tool}({})", tool.parameter())));
    seen.extend(BLANKS.map(|(blank, _)| blank.to_owned()));
    let mut queue = VecDeque::from([(String::new(), Draft::default())]);
    while let Some((written, draft)) = queue.pop_front() {
        let mut pieces = draft.pieces(&reading);
        pieces.sort_by(|a, b| a.written.cmp(&b.written));
        let opening = draft.lines.last().map(|line| (line.head, line.text.split(' ').next()));
        let choices: Vec<_> = pieces.iter().map(|piece| &piece.written).collect();
        if seen.insert(format!("{opening:?} {written:?} {choices:?}")) {
            let open = pieces.into_iter().filter(|piece| !piece.next.finished);
            queue.extend(open.map(|piece| (piece.written, piece.next)));
        }
    }
    crate::hub::sha256(Vec::from_iter(seen).join("\n").as_bytes())
}
