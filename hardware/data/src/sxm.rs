//! Nanonis `.sxm` images: a text header, a marker, then planes of big-endian `f32`.

use spm::{Channel, Feedback, Image, Plane, ScanDirection};

use crate::header::{cell, comment_lines, nanonis_bytes, noted, number, provenance};

/// The image as a downward scan. Pixels that were not measured stay NaN.
pub fn write(image: &Image, comment: &str) -> Vec<u8> {
    let channels = planes_by_channel(image);
    let mut file = nanonis_bytes(&header(image, &channels, comment));
    file.extend(b"\n:SCANIT_END:\n\n\n\x1a\x04");
    let width = image.settings.scan.pixels.max(1) as usize;
    for plane in channels.iter().flat_map(|(_, planes)| planes) {
        for row in plane.values.chunks(width) {
            let pixels = row.iter().map(|value| value.to_be_bytes());
            // The format keeps each row in the order the tip travelled.
            match plane.direction {
                ScanDirection::Forward => file.extend(pixels.flatten()),
                ScanDirection::Backward => file.extend(pixels.rev().flatten()),
            }
        }
    }
    file
}

/// Each channel with its planes, forward first.
fn planes_by_channel(image: &Image) -> Vec<(&Channel, Vec<&Plane>)> {
    let mut channels: Vec<(&Channel, Vec<&Plane>)> = Vec::new();
    for plane in &image.planes {
        match channels.iter_mut().find(|(channel, _)| **channel == plane.channel) {
            Some((_, planes)) if plane.direction == ScanDirection::Forward => {
                planes.insert(0, plane);
            }
            Some((_, planes)) => planes.push(plane),
            None => channels.push((&plane.channel, vec![plane])),
        }
    }
    channels
}

fn header(image: &Image, channels: &[(&Channel, Vec<&Plane>)], comment: &str) -> String {
    let (settings, scan) = (image.settings, image.settings.scan);
    let pair = |a: f64, b: f64| format!("{:>15} {:>15}", number(a), number(b));
    let line_time = scan.frame.width / scan.speed;
    let controller = format!(
        "\tName\ton\tSetpoint\n\tCurrent\t{}\t{} A",
        u8::from(settings.feedback == Feedback::On),
        number(settings.setpoint.0),
    );
    let entries = [
        ("NANONIS_VERSION", "2".to_owned()),
        ("SCANIT_TYPE", "              FLOAT            MSBFIRST".to_owned()),
        ("REC_DATE", image.started.strftime(" %d.%m.%Y").to_string()),
        ("REC_TIME", image.started.strftime("%H:%M:%S").to_string()),
        ("ACQ_TIME", format!("{:.1}", scan.duration().0 * measured_share(image))),
        ("SCAN_PIXELS", format!("{:>10} {:>9}", scan.pixels, scan.lines)),
        ("SCAN_TIME", pair(line_time.0, line_time.0)),
        ("SCAN_RANGE", pair(scan.frame.width.0, scan.frame.height.0)),
        ("SCAN_OFFSET", pair(scan.frame.center.x.0, scan.frame.center.y.0)),
        ("SCAN_ANGLE", number(scan.frame.angle.0)),
        ("SCAN_DIR", "down".to_owned()),
        ("BIAS", number(settings.bias.0)),
        ("Z-CONTROLLER", controller),
        ("COMMENT", comment_lines(comment, image.simulated).collect::<Vec<_>>().join("\n")),
    ];
    entries
        .into_iter()
        .chain(provenance(image.simulated))
        .chain(noted(&image.header))
        .chain([("DATA_INFO", data_info(channels))])
        .map(|(key, value)| format!(":{key}:\n{value}\n"))
        .collect()
}

/// Less than one if the scan was stopped.
fn measured_share(image: &Image) -> f64 {
    let values = image.planes.first().map_or(&[][..], |plane| &plane.values);
    values.iter().filter(|value| value.is_finite()).count() as f64 / values.len().max(1) as f64
}

fn data_info(channels: &[(&Channel, Vec<&Plane>)]) -> String {
    let mut table = "\tChannel\tName\tUnit\tDirection\tCalibration\tOffset".to_owned();
    for (index, (channel, planes)) in channels.iter().enumerate() {
        let direction = match planes[..] {
            [Plane { direction: ScanDirection::Forward, .. }] => "forward",
            [_] => "backward",
            _ => "both",
        };
        let (name, unit) = (cell(&channel.name).replace(' ', "_"), cell(&channel.unit));
        table += &format!("\n\t{index}\t{name}\t{unit}\t{direction}\t1.000E+0\t0.000E+0");
    }
    table
}
