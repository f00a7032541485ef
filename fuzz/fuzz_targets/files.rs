//! Any bytes are either refused in one line, or can be listed, measured and exported.
#![no_main]

use data::{Export, Region, Selection};
use libfuzzer_sys::fuzz_target;

fn sxm(side: usize, direction: &str) -> Vec<u8> {
    let header = format!(
        ":NANONIS_VERSION:\n2\n:SCANIT_TYPE:\nFLOAT MSBFIRST\n:REC_DATE:\n 01.02.2020\n:REC_TIME:\n\
         03:04:05\n:SCAN_PIXELS:\n{side} {side}\n:SCAN_RANGE:\n9E-9 8E-9\n:SCAN_OFFSET:\n0 1E-9\n\
         :SCAN_ANGLE:\n30\n:SCAN_DIR:\n{direction}\n:BIAS:\n-1,5\n:Z-CONTROLLER:\n\tName\ton\tSetpoint\n\
         \tCurrent\t1\t1E-10 A\n:COMMENT:\na\nb\n:DATA_INFO:\n\tChannel\tName\tUnit\tDirection\n\
         \t0\t[P1]_Z\tm\tboth\n\n:SCANIT_END:\n\n\n\x1a\x04"
    );
    // A step, with a ripple on it.
    let height = |index: usize| {
        let is_upper = (index % side > side / 2) == (index < side * side);
        2e-10 * f32::from(is_upper) + 3e-11 * (index as f32 * 0.9).sin()
    };
    header.bytes().chain((0..2 * side * side).flat_map(|i| height(i).to_be_bytes())).collect()
}

fn dat() -> Vec<u8> {
    let header = "Experiment\tbias spectroscopy\t\r\nDate\t01.02.2020 03:04:05\t\r\nX (m)\t1E-9\t\r\n\
        Y (m)\t0\t\r\nBias>Bias (V)\t1\t\r\nComment01\ta\t\r\n\r\n[DATA]\r\n\
        Bias calc (V)\tCurrent [bwd] (A)\r\n";
    let rows = (-20..20).map(|point: i32| format!("{point}E-2\t{}E-12\r\n", point + point.max(0)));
    (header.to_owned() + &String::from_iter(rows)).into_bytes()
}

fn seeds() -> Vec<Vec<u8>> {
    let small = data::read(&sxm(3, "up")).expect("a sound seed");
    let gsf = small.export(Export::Gsf, &Selection::default()).expect("an image");
    vec![sxm(3, "up"), sxm(32, "down"), dat(), gsf]
}

fuzz_target!(init: fuzz::sow(seeds()), |bytes: &[u8]| {
    let file = match data::read(bytes) {
        Ok(file) => file,
        Err(error) => return assert!(!error.to_string().contains('\n'), "{error:?}"),
    };
    assert!(!file.headline().contains('\n'));
    let regions = [Region::Whole, Region::Whole, Region::TopRight, Region::Center];
    let selection = Selection { channel: None, region: regions[bytes.len() % regions.len()] };
    let Ok(found) = file.measure(&selection) else { return };
    assert!(found.to_string().starts_with("Measured on"));
    file.export(Export::Csv, &selection).expect("anything fits a table");
    if let Ok(gsf) = file.export(Export::Gsf, &selection) {
        data::read(&gsf).expect("we read what we write");
    }
    // A picture takes a thousand times as long as the rest.
    if bytes.iter().fold(0, |sum: u8, byte| sum.wrapping_add(*byte)) == 0 {
        drop(file.export(Export::Png, &selection));
    }
});
