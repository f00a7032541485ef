//! Nanonis `.sxm` images: entries of a `:KEY:` line and its value, a marker, then the planes.

use std::io::SeekFrom;

use spm::{Degrees, Feedback, Frame, Meters, Point, ScanDirection, Volts};

use super::{MAX_HEADER_BYTES, Source, check_size, fields, first_bytes, split_header};
use crate::level::vectorised;
use crate::{DataFile, Error, Format, Header, Shape, Signal};

/// The file is read in pieces that stay in the processor's cache. One holds any usual header.
const PIECE_BYTES: usize = 64 << 10;

pub fn read(
    source: &mut dyn Source,
    length: usize,
    wanted: &dyn Fn(&Signal) -> bool,
) -> Result<DataFile, Error> {
    let mut header_within = |bytes: usize| {
        let start = first_bytes(source, length.min(bytes))?;
        let (text, rest) = split_header(&start, b"\n:SCANIT_END:")?;
        let (_, data) = split_header(rest, b"\x1a\x04")?;
        Ok::<_, Error>((header(&fields::nanonis_text(text)), start.len() - data.len()))
    };
    let (header, data_start) =
        header_within(PIECE_BYTES).or_else(|_| header_within(2 * MAX_HEADER_BYTES + 64))?;
    if let Some(kind) = header.get("SCANIT_TYPE")
        && !kind.split_whitespace().eq(["FLOAT", "MSBFIRST"])
    {
        return Err(Error::unexpected("SCANIT_TYPE", kind, "FLOAT MSBFIRST"));
    }
    let size = header.require("SCAN_PIXELS")?;
    let (pixels, lines) = size.split_once(char::is_whitespace).unwrap_or((size, ""));
    let pixels = fields::count("SCAN_PIXELS", pixels)?;
    let lines = fields::count("SCAN_PIXELS", lines.trim())?;
    let upward = match header.require("SCAN_DIR")? {
        "up" => true,
        "down" => false,
        other => return Err(Error::unexpected("SCAN_DIR", other, "up or down")),
    };

    let stored = channels(header.require("DATA_INFO")?)?;
    check_size(length - data_start, pixels, lines, stored.len())?;
    let wants_all = !stored.iter().any(wanted);
    let mut channels = Vec::new();
    for (plane, signal) in stored.into_iter().enumerate().filter(|(_, s)| wants_all || wanted(s)) {
        source.seek(SeekFrom::Start((data_start + plane * pixels * lines * 4) as u64))?;
        let mut values = read_values(source, pixels * lines)?;
        // The file keeps the order in which the tip travelled.
        if upward {
            values.reverse();
        }
        if upward != (signal.direction == ScanDirection::Backward) {
            values.chunks_mut(pixels).for_each(<[f32]>::reverse);
        }
        channels.push(Signal { values, ..signal });
    }
    Ok(DataFile { format: Format::Sxm, header, shape: Shape::Image { pixels, lines }, channels })
}

fn read_values(source: &mut dyn Source, count: usize) -> Result<Vec<f32>, Error> {
    let (mut values, mut piece) =
        (Vec::with_capacity(count), vec![[0; 4]; count.min(PIECE_BYTES / 4)]);
    while values.len() < count {
        piece.truncate(count - values.len());
        source.read_exact(piece.as_flattened_mut())?;
        let done = values.len();
        values.resize(done + piece.len(), 0.0);
        vectorised(
            #[inline(always)]
            || {
                for (value, bytes) in values[done..].iter_mut().zip(&piece) {
                    *value = f32::from_be_bytes(*bytes);
                }
            },
        );
    }
    Ok(values)
}

fn header(text: &str) -> Header {
    let mut entries: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in text.lines().map(|line| line.trim_end_matches('\r')) {
        match (line.strip_prefix(':').and_then(|key| key.strip_suffix(':')), entries.last_mut()) {
            (Some(key), _) => entries.push((key, Vec::new())),
            (None, Some((_, lines))) => lines.push(line),
            (None, None) => {}
        }
    }
    let entry = |(key, lines): (&str, Vec<&str>)| (key.into(), lines.join("\n").trim().into());
    let raw = Header { entries: entries.into_iter().map(entry).collect(), ..Header::default() };
    let controller = |title| column(raw.get("Z-CONTROLLER")?, title).next().flatten();
    let date_and_time = raw.get("REC_DATE").zip(raw.get("REC_TIME"));
    Header {
        bias: raw.number("BIAS").map(Volts),
        setpoint: controller("Setpoint").and_then(fields::value),
        feedback: controller("on").and_then(|on| match on {
            "1" => Some(Feedback::On),
            "0" => Some(Feedback::Off),
            _ => None,
        }),
        frame: frame(&raw),
        time: date_and_time.and_then(|(date, time)| fields::time(&format!("{date} {time}"))),
        comment: raw.get("COMMENT").map(str::to_owned),
        simulated: raw.is_marked_simulated(),
        ..raw
    }
}

fn frame(header: &Header) -> Option<Frame> {
    let pair = |key| {
        let (first, second) = header.get(key)?.split_once(char::is_whitespace)?;
        Some((Meters(fields::finite(first)?), Meters(fields::finite(second)?)))
    };
    let ((width, height), (x, y)) = (pair("SCAN_RANGE")?, pair("SCAN_OFFSET")?);
    let angle = Degrees(header.get("SCAN_ANGLE").map_or(Some(0.0), fields::finite)?);
    (width.min(height).0 > 0.0).then_some(Frame { center: Point { x, y }, width, height, angle })
}

/// Each row's cell under this title, in a table whose rows start with a tab.
fn column<'a>(table: &'a str, title: &str) -> impl Iterator<Item = Option<&'a str>> + use<'a> {
    let cells = |row: &'a str| row.strip_prefix('\t').unwrap_or(row).split('\t').map(str::trim);
    let mut rows = table.lines().filter(|row| !row.trim().is_empty());
    let index = rows.next().and_then(|titles| cells(titles).position(|cell| cell == title));
    rows.map(move |row| cells(row).nth(index?))
}

/// One signal for each stored plane, in their order.
fn channels(table: &str) -> Result<Vec<Signal>, Error> {
    use ScanDirection::{Backward, Forward};
    let mut channels = Vec::new();
    let rows = column(table, "Name").zip(column(table, "Unit")).zip(column(table, "Direction"));
    for row in rows {
        let ((Some(name), Some(unit)), Some(direction)) = row else {
            return Err(Error::Missing("name, unit or direction in a row of DATA_INFO"));
        };
        let directions = match direction {
            "both" => &[Forward, Backward][..],
            "forward" | "fwd" => &[Forward],
            "backward" | "bwd" => &[Backward],
            other => return Err(Error::unexpected("a direction in DATA_INFO", other, "known")),
        };
        let signal = fields::signal(&name.replace('_', " "), unit);
        channels.extend(directions.iter().map(|&direction| Signal { direction, ..signal.clone() }));
    }
    if channels.is_empty() { Err(Error::Missing("channel in DATA_INFO")) } else { Ok(channels) }
}
