//! What is written to disk and to the journal for an image and a spectrum.

use spm::*;

use crate::samples::*;

#[test]
fn an_image_is_stored_in_the_order_the_tip_travelled() {
    let file = data::sxm::write(&image(false, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), "");
    let (header, pixels) = file.split_at(file.len() - 12 * 4);
    let pixels: Vec<_> = pixels.as_chunks().0.iter().map(|p| f32::from_be_bytes(*p)).collect();
    assert_eq!(pixels, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 3.0, 2.0, 1.0, 6.0, 5.0, 4.0]);
    let header = text(header);
    assert!(header.ends_with("\tZ\tm\tboth\t1.000E+0\t0.000E+0\n\n:SCANIT_END:\n\n\n\x1a\x04"));
    assert!(header.contains(":SCAN_PIXELS:\n         3         2\n"));
    assert!(header.contains(":SCAN_OFFSET:\n    5.000000E-9    -3.000000E-9\n"));
    assert!(header.contains(":BIAS:\n-1.200000E+0\n"));
}

#[test]
fn a_spectrum_is_a_table_under_its_settings() {
    let file = text(&data::dat::write(&spectrum(false), "run 4"));
    assert!(file.starts_with("Experiment\tbias spectroscopy\t\r\nDate\t01.01.1970 00:00:00\t\r\n"));
    assert!(file.contains("Comment01\trun 4\t\r\n\r\n[DATA]\r\nBias calc (V)\tCurrent (A)\r\n"));
    assert!(file.ends_with("\r\n1.000000E+0\t1.000000E-10\r\n"));
}

#[test]
fn only_simulated_files_are_marked_simulated() {
    for simulated in [true, false] {
        let sxm = data::sxm::write(&image(simulated, [0.0; 6]), "note");
        for file in [sxm, data::dat::write(&spectrum(simulated), "note")] {
            assert_eq!(text(&file).contains("SIMULATED DATA"), simulated);
        }
    }
}

#[test]
fn a_comment_cannot_pose_as_structure() {
    let comment = ":BIAS:\n9\n:SCANIT_END:\n[DATA]\n\x1a\x04\tÅ";
    let sxm = text(&data::sxm::write(&image(false, [0.0; 6]), comment));
    for structure in ["\n:BIAS:", "SCANIT_END", "\x1a\x04", "Å"] {
        assert_eq!(sxm.matches(structure).count(), 1, "{structure:?}");
    }
    assert_eq!(text(&data::dat::write(&spectrum(false), comment)).matches("[DATA]").count(), 1);
}

#[test]
fn descriptions_give_what_was_measured() {
    let describe = |values| data::describe(&Measurement::Image(image(true, values)));
    assert_eq!(describe([1e-9; 6]), "height range 0 nm, rms roughness 0 nm");
    assert_eq!(describe([f32::NAN; 6]), "0 of 2 lines");
    let bump = describe([0.0, 0.3e-9, 0.0, f32::NAN, f32::NAN, f32::NAN]);
    assert_eq!(bump, "1 of 2 lines, height range 300 pm, rms roughness 141 pm");
    let sweep = data::describe(&Measurement::Spectrum(spectrum(true)));
    assert_eq!(sweep, "3 points, -80 pA at -1 V, 100 pA at 1 V");
}
