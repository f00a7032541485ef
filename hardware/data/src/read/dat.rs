//! Nanonis `.dat` sweeps: lines of a key and a value, `[DATA]`, then a table. Tabs separate.

use spm::{Meters, Point, Volts};

use super::{MAX_HEADER_BYTES, fields, within};
use crate::{DataFile, Error, Format, Header, Shape, Signal, Value};

pub const MAX_TEXT_BYTES: usize = 64 << 20;

pub fn read(bytes: &[u8]) -> Result<DataFile, Error> {
    let text = fields::nanonis_text(bytes);
    if let Some(first) = text.trim_start().lines().next().filter(|line| !line.contains('\t')) {
        return Err(Error::unexpected(
            "its first line",
            first,
            "separated by tabs as Nanonis writes it",
        ));
    }
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let mut lines = lines.zip(1_usize..).filter(|(line, _)| !line.trim().is_empty());
    let (mut entries, mut header_bytes) = (Vec::new(), 0);
    let mut next_header_line = || {
        let cut = || Error::Truncated("it has no [DATA] line with a table under it".to_owned());
        let (line, _) = lines.next().ok_or_else(cut)?;
        header_bytes += line.len();
        within("the header", header_bytes, MAX_HEADER_BYTES).map(|()| line)
    };
    loop {
        let line = next_header_line()?;
        match line.split_once('\t').unwrap_or((line, "")) {
            (key, _) if key.trim() == "[DATA]" => break,
            (key, value) => entries.push((key.trim().to_owned(), value.trim().to_owned())),
        }
    }
    let titles = next_header_line()?.trim_end();
    let mut channels: Vec<_> = titles.split('\t').map(signal).collect();
    if titles.split('\t').all(|title| fields::number::<f32>(title).is_some()) {
        return Err(Error::unexpected("the line after [DATA]", titles, "a row of titles"));
    }

    if !text.ends_with(['\n', '\r']) && !last_number_is_whole(lines.clone().map(|(row, _)| row)) {
        let advice = "its last line does not end; if that line is whole, add a line end";
        return Err(Error::Truncated(advice.to_owned()));
    }
    for (row, line) in lines {
        push_row(&mut channels, row, line)?;
    }
    let shape = Shape::Sweep { points: channels.first().map_or(0, |swept| swept.values.len()) };
    Ok(DataFile { format: Format::Dat, header: header(entries), shape, channels })
}

/// A number that has lost the end of its exponent is still a number, and a wrong one. It shows by
/// being shorter than others in its column.
fn last_number_is_whole<'a>(rows: impl Iterator<Item = &'a str>) -> bool {
    let last_cells = rows.filter_map(|row| row.rsplit('\t').next());
    let lengths: Vec<_> =
        last_cells.map(|cell| cell.trim().trim_start_matches('-').len()).collect();
    matches!(&lengths[..], [.., _, last] if lengths.iter().all(|length| length <= last))
}

fn push_row(channels: &mut [Signal], row: &str, line: usize) -> Result<(), Error> {
    let columns = channels.len();
    let ragged = || {
        let cells = row.trim_end().split('\t').count();
        Error::Malformed(format!("line {line} has {cells} values under {columns} titles"))
    };
    let mut cells = row.split('\t');
    for signal in channels {
        let cell = cells.next().ok_or_else(ragged)?;
        let value = if cell.trim().is_empty() { Some(f32::NAN) } else { fields::number(cell) };
        let place = || format!("{} on line {line}", signal.label());
        let value = value.ok_or_else(|| Error::unexpected(&place(), cell, "a number"))?;
        signal.values.push(value);
    }
    if cells.all(|cell| cell.trim().is_empty()) { Ok(()) } else { Err(ragged()) }
}

/// The unit is in the last parentheses, and tags come before or after it.
fn signal(title: &str) -> Signal {
    let parts = title.rsplit_once('(').and_then(|(name, rest)| Some((name, rest.split_once(')')?)));
    match parts {
        Some((name, (unit, tags))) => fields::signal(&format!("{name} {tags}"), unit),
        None => fields::signal(title, ""),
    }
}

fn header(entries: Vec<(String, String)>) -> Header {
    let raw = Header { entries, ..Header::default() };
    let comments = raw.entries.iter().filter(|(key, _)| key.starts_with("Comment"));
    let comment = comments.map(|(_, line)| line.as_str()).collect::<Vec<_>>().join("\n");
    let unit = raw.get("Z-Controller>Setpoint unit").unwrap_or_default().to_owned();
    let position = raw.number("X (m)").zip(raw.number("Y (m)"));
    Header {
        bias: raw.number("Bias>Bias (V)").map(Volts),
        setpoint: raw.number("Z-Controller>Setpoint").map(|value| Value { value, unit }),
        position: position.map(|(x, y)| Point { x: Meters(x), y: Meters(y) }),
        time: ["Date", "Saved Date"].into_iter().find_map(|key| fields::time(raw.get(key)?)),
        comment: Some(comment.trim().to_owned()).filter(|comment| !comment.is_empty()),
        simulated: raw.is_marked_simulated(),
        ..raw
    }
}
