//! Measurements and files to test with.

use data::{DataFile, Region, Selection};
use spm::*;

pub fn settings() -> Settings {
    let center = Point { x: Meters(5e-9), y: Meters(-3e-9) };
    let frame = Frame { center, width: Meters(30e-9), height: Meters(20e-9), angle: Degrees(30.0) };
    let scan = ScanSettings { frame, pixels: 3, lines: 2, speed: MetersPerSecond(100e-9) };
    Settings {
        bias: Volts(-1.2),
        setpoint: Amps(50e-12),
        feedback: Feedback::On,
        scan,
        tuning: Default::default(),
    }
}

pub fn image(simulated: bool, values: [f32; 6]) -> Image {
    let channel = Channel { name: "Z".into(), unit: "m".into() };
    let plane = |direction| Plane { channel: channel.clone(), direction, values: values.to_vec() };
    let planes = vec![plane(ScanDirection::Backward), plane(ScanDirection::Forward)];
    Image {
        settings: settings(),
        started: Timestamp::UNIX_EPOCH,
        simulated,
        planes,
        header: Vec::new(),
    }
}

pub fn spectrum(simulated: bool) -> Spectrum {
    let channel = Channel { name: "Current".into(), unit: "A".into() };
    Spectrum {
        settings: settings(),
        position: Point::default(),
        started: Timestamp::UNIX_EPOCH,
        simulated,
        z_offsets_m: Vec::new(),
        header: Vec::new(),
        bias_v: vec![-1.0, 0.0, 1.0],
        traces: vec![Trace { channel, values: vec![-80e-12, 0.0, 100e-12] }],
    }
}

pub fn text(file: &[u8]) -> String {
    encoding_rs::WINDOWS_1252.decode(file).0.into_owned()
}

/// An `.sxm` of 3 × 2 pixels as Nanonis lays it out. `entries` come first, and so take precedence.
pub fn sxm(entries: &[u8], channel_rows: &[u8], stored: &[f32]) -> Vec<u8> {
    let usual: &[u8] = b":SCAN_PIXELS:\n   3   2\n:SCAN_RANGE:\n  3.0E-8  2.0E-8\n\
        :SCAN_OFFSET:\n  0E+0  0E+0\n:SCAN_DIR:\ndown\n:DATA_INFO:\n\tChannel\tName\tUnit\tDirection\n";
    let data: Vec<_> = stored.iter().flat_map(|value| value.to_be_bytes()).collect();
    let end = b"\n\n:SCANIT_END:\n\n\n\x1a\x04";
    [&b":NANONIS_VERSION:\n2\n"[..], entries, usual, channel_rows, end, &data].concat()
}

/// A topograph with pixels of 0.2 nm, from its height in nm at each place in nm from the top left.
pub fn topograph(pixels: u32, lines: u32, height_nm: impl Fn(f32, f32) -> f32) -> DataFile {
    let mut image = image(false, [0.0; 6]);
    let scan = &mut image.settings.scan;
    (scan.pixels, scan.lines) = (pixels, lines);
    scan.frame.width = Meters(0.2e-9) * pixels.into();
    scan.frame.height = Meters(0.2e-9) * lines.into();
    let height =
        |index| 1e-9 * height_nm(0.2 * (index % pixels) as f32, 0.2 * (index / pixels) as f32);
    for plane in &mut image.planes {
        plane.values = (0..pixels * lines).map(height).collect();
    }
    data::read(&data::sxm::write(&image, "")).unwrap()
}

pub fn region(region: Region) -> Selection {
    Selection { region, channel: None }
}
