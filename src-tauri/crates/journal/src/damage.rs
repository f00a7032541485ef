//! Damage that SQLite would pass over in silence, and then write over.
//!
//! It takes an empty file for a new one, and a bad frame of its log for the place where a crash cut
//! the log short. Either would lose entries and rules that had been acknowledged.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::Path;

use crate::database::FILE;
use crate::{Error, Result};

const LOG: &str = "journal.db-wal";
/// The log is a header and then frames, each of 24 bytes and a page.
const HEADER_BYTES: usize = 32;
const FRAME_BYTES: usize = 24 + 4096;

type Checksum = [u32; 2];

/// No writer may be at work.
pub(crate) fn check(folder: &Path) -> Result<()> {
    let log = folder.join(LOG);
    let damage = match (size(&folder.join(FILE))?, size(&log)?) {
        (Some(0), _) => "it is empty (if nothing was ever recorded here, delete it)".into(),
        (None, Some(1..)) => format!("only its log, {LOG}, is there"),
        (_, Some(1..)) if has_a_gap(&log).map_err(Error::file(&log))? => {
            format!("its newest entries, in {LOG}, cannot be read")
        }
        _ => return Ok(()),
    };
    Err(Error::Damaged(damage))
}

fn size(path: &Path) -> Result<Option<u64>> {
    match path.metadata() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        about => Ok(Some(about.map_err(Error::file(path))?.len())),
    }
}

/// Whether a transaction begins after a bad frame. None begins before the last is synced, so a
/// crash cannot have done that.
fn has_a_gap(log: &Path) -> io::Result<bool> {
    let mut log = BufReader::new(File::open(log)?);
    let (mut header, mut frame) = ([0; HEADER_BYTES], [0; FRAME_BYTES]);
    if !fill(&mut header, &mut log)? {
        return Ok(false);
    }
    let mut last = stored(&header[24..]);
    // A header of zeros would pass its checksum.
    let has_header = last != [0, 0] && checksum([0, 0], &header[..24]) == last;
    // Frames with other salts are left over from before the log last started again.
    let salts = has_header.then_some(&header[16..24]);
    let (mut is_broken, mut follows_a_commit) = (!has_header, false);
    while fill(&mut frame, &mut log)? {
        let sum = stored(&frame[16..24]);
        let is_sound = salts.is_none_or(|salts| *salts == frame[8..16])
            && checksum(checksum(last, &frame[..8]), &frame[24..]) == sum;
        if is_broken && is_sound && follows_a_commit {
            return Ok(true);
        }
        (last, follows_a_commit) = (sum, is_sound && frame[4..8] != [0; 4]);
        is_broken |= !is_sound;
    }
    Ok(false)
}

fn fill(bytes: &mut [u8], log: &mut impl Read) -> io::Result<bool> {
    match log.read_exact(bytes) {
        Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => Ok(false),
        read => read.map(|()| true),
    }
}

fn stored(bytes: &[u8]) -> Checksum {
    let (words, _) = bytes.as_chunks();
    [words[0], words[1]].map(u32::from_be_bytes)
}

fn checksum(start: Checksum, bytes: &[u8]) -> Checksum {
    let (pairs, _) = bytes.as_chunks().0.as_chunks();
    pairs.iter().fold(start, |[first, second], &[even, odd]| {
        let first = first.wrapping_add(second).wrapping_add(u32::from_ne_bytes(even));
        [first, second.wrapping_add(first).wrapping_add(u32::from_ne_bytes(odd))]
    })
}
