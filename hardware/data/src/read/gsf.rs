//! Gwyddion `.gsf` images: lines of `Name = value`, padding, then one plane from the top left.

use spm::{Degrees, Frame, Meters, Point, Volts};

use super::{check_size, fields, split_header};
use crate::{DataFile, Error, Format, Header, Shape};

pub fn read(bytes: &[u8]) -> Result<DataFile, Error> {
    let (text, _) = split_header(bytes, b"\0")?;
    let data = bytes.get((text.len() + 1).next_multiple_of(4)..).unwrap_or_default();
    let header = header(&String::from_utf8_lossy(text));
    let pixels = fields::count("XRes", header.require("XRes")?)?;
    let lines = fields::count("YRes", header.require("YRes")?)?;
    let title = header.get("Title").unwrap_or("Untitled");
    let mut signal = fields::signal(title, header.get("ZUnits").unwrap_or_default());
    check_size(data.len(), pixels, lines, 1)?;
    signal.values.extend(data.as_chunks().0.iter().map(|b| f32::from_le_bytes(*b)));
    let shape = Shape::Image { pixels, lines };
    Ok(DataFile { format: Format::Gsf, header, shape, channels: vec![signal] })
}

fn header(text: &str) -> Header {
    let entries = text.lines().filter_map(|line| line.split_once('='));
    let entries = entries.map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned()));
    let raw = Header { entries: entries.collect(), ..Header::default() };
    Header {
        bias: raw
            .get("Bias")
            .and_then(fields::value)
            .filter(|bias| bias.unit == "V")
            .map(|bias| Volts(bias.value)),
        setpoint: raw.get("Setpoint").and_then(fields::value),
        frame: frame(&raw),
        time: raw.get("Date").and_then(|date| date.parse().ok()),
        comment: raw.get("Comment").map(str::to_owned),
        simulated: raw.is_marked_simulated(),
        ..raw
    }
}

/// The offsets are those of the corner with the least X and Y, before the frame is turned.
fn frame(header: &Header) -> Option<Frame> {
    let (width, height) = (Meters(header.number("XReal")?), Meters(header.number("YReal")?));
    let or_zero = |key| header.number(key).unwrap_or(0.0);
    let (left, bottom) = (Meters(or_zero("XOffset")), Meters(or_zero("YOffset")));
    let center = Point { x: left + width * 0.5, y: bottom + height * 0.5 };
    let frame = Frame { center, width, height, angle: Degrees(or_zero("Angle")) };
    (header.get("XYUnits") == Some("m") && width.min(height).0 > 0.0).then_some(frame)
}
