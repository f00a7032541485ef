//! Files as Nanonis and Gwyddion write them, and as they get damaged.

use data::{Error, Shape, Signal, read};
use spm::*;

use crate::samples::*;

const Z_FORWARD: &[u8] = b"\t14\tZ\tm\tforward";
const SIX: [f32; 6] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
const DAT: &str = "Experiment\tbias spectroscopy\t\r\nSaved Date\t20.04.2023 09:05:01\t\r\nDate\t\t\r\n\
    Bias>Bias (V)\t-50.5E-3\t\r\nBias>Bias (V)\t9\t\r\nComment01\tsee [DATA], below\t\r\n\r\n[DATA]\r\n\
    Bias calc (V)\tCurrent [00002] [bwd] (A)\tCurrent (A) [filt]\r\n\
    1.5E+0\t200.000E-12\tNaN\r\n-1.5E+0\t-1.25E-10\t0E+0\r\n";

fn problem(bytes: &[u8]) -> String {
    read(bytes).unwrap_err().to_string()
}

#[test]
fn a_marker_keeps_its_place_whichever_way_the_tip_travelled() {
    for (slow, fast, stored) in [
        ("down", "fwd", SIX),
        ("down", "bwd", [3.0, 2.0, 1.0, 6.0, 5.0, 4.0]),
        ("up", "forward", [4.0, 5.0, 6.0, 1.0, 2.0, 3.0]),
        ("up", "backward", [6.0, 5.0, 4.0, 3.0, 2.0, 1.0]),
    ] {
        let (entry, row) = (format!(":SCAN_DIR:\n{slow}\n"), format!("\t0\tZ\tm\t{fast}"));
        let file = read(&sxm(entry.as_bytes(), row.as_bytes(), &stored)).unwrap();
        assert_eq!(file.shape, Shape::Image { pixels: 3, lines: 2 });
        assert_eq!(file.channels[0].values, SIX, "{slow}, {fast}");
    }
}

#[test]
fn a_pixel_of_a_turned_frame_lies_where_the_scanner_was() {
    // The top right pixel is 10 nm to the right of the centre and 5 nm above it.
    for (angle, x_nm, y_nm) in [(0, 10.0, 5.0), (30, 11.160, -0.670), (90, 5.0, -10.0)] {
        let entries = format!(":SCAN_ANGLE:\n{angle}\n:SCAN_OFFSET:\n1E-7 -2E-7\n");
        let file = read(&sxm(entries.as_bytes(), Z_FORWARD, &SIX)).unwrap();
        let expected = Point { x: Meters((100.0 + x_nm) * 1e-9), y: Meters((y_nm - 200.0) * 1e-9) };
        assert!(file.point_at(2, 0).unwrap().distance_to(expected) < Meters(1e-12), "{angle}");
        assert_eq!(file.header.frame.unwrap().distance_to(expected), Meters(0.0));
    }
}

#[test]
fn passes_and_single_directions_each_get_their_plane() {
    let config = b":Multipass-Config:\n\tRecord-Ch\tPlayback\n\t-1\tFALSE\n";
    let rows = b"\t0\t[P1]_Z\tm\tforward\n\t1\t[P2]_Frequency_Shift\tHz\tboth";
    let file = read(&sxm(config, rows, &[[1.0; 6], [2.0; 6], [3.0; 6]].concat())).unwrap();
    let titles: Vec<_> = file.channels.iter().map(Signal::title).collect();
    assert_eq!(
        titles,
        ["Z [P1] (m)", "Frequency Shift [P2] (Hz)", "Frequency Shift [P2] [bwd] (Hz)"]
    );
    assert_eq!(file.channel("frequency_shift [P2] [bwd]").unwrap().values, [3.0; 6]);
    assert!(file.header.get("Multipass-Config").unwrap().ends_with("FALSE"));
}

#[test]
fn only_the_wanted_planes_are_loaded_even_under_a_long_header() {
    let comment = [&b":COMMENT:\n"[..], &[b'x'; 100_000], b"\n"].concat();
    let rows = b"\t0\tCurrent\tA\tforward\n\t1\tZ\tm\tboth";
    let bytes = sxm(&comment, rows, &[[0.0; 6], SIX, SIX].concat());
    let some =
        |name: &str| data::read_some(std::io::Cursor::new(&bytes), |s| s.name == name).unwrap();
    assert_eq!(some("Z").channels, read(&bytes).unwrap().channels[1..]);
    assert_eq!(some("Phase").channels.len(), 3);
}

#[test]
fn signs_of_one_byte_are_read_in_comments_names_and_errors() {
    let comment = b":COMMENT:\r\n4 \xb0C: cold\r\n2 \xb5m, 3 \xc5\r\n:BIAS:\r\n -1,25E-1\r\n";
    let file = read(&sxm(comment, b"\t0\tTilt_\xb5\t\xb0\tforward", &SIX)).unwrap();
    assert_eq!(file.header.comment.as_deref(), Some("4 °C: cold\n2 µm, 3 Å"));
    assert_eq!(file.header.bias, Some(Volts(-0.125)));
    assert_eq!(file.channels[0].title(), "Tilt µ (°)");
    assert!(problem(&sxm(b":SCAN_DIR:\n90\xb0\n", Z_FORWARD, &SIX)).contains("\"90°\""));
}

#[test]
fn what_a_header_leaves_out_is_not_made_up() {
    let file = read(&sxm(b":BIAS:\nN/A\n", Z_FORWARD, &SIX)).unwrap();
    let line = "scan 30 nm × 20 nm, 3 × 2 pixels; center 0 nm, 0 nm, angle 0 deg; channels Z";
    assert_eq!(file.headline(), line);
    assert_eq!((file.header.bias, file.header.setpoint, file.header.time), (None, None, None));
}

#[test]
fn a_setpoint_keeps_the_unit_that_it_regulates() {
    let controller = b":Z-CONTROLLER:\n\tName\ton\tSetpoint\n\tFrequency\t1\t-2.5E+0 Hz\n";
    let file = read(&sxm(controller, Z_FORWARD, &SIX)).unwrap();
    assert!(file.headline().contains("setpoint -2.5 Hz"));
}

#[test]
fn a_headline_is_one_line_of_facts() {
    let stopped = image(true, [0.0, 0.0, 0.0, 0.0, f32::NAN, f32::NAN]);
    assert_eq!(
        read(&data::sxm::write(&stopped, "on\nAu")).unwrap().headline(),
        "simulated scan 30 nm × 20 nm, 3 × 2 pixels, 1 of 2 lines; center 5 nm, -3 nm, angle 30 deg; \
         bias -1.2 V; setpoint 50 pA; 1970-01-01 00:00:00; channels Z; comment: SIMULATED DATA from \
         the Tipwright simulator, not a measurement on Au"
    );
}

#[test]
fn a_sweep_is_the_same_with_either_line_end_and_decimal_mark() {
    let with_commas = DAT.replace(".5E", ",5E").replace(".25E", ",25E");
    for text in [
        DAT.to_owned(),
        DAT.replace('\r', ""),
        DAT.replace('\n', ""),
        with_commas,
        format!("\u{feff}{DAT}\r\n"),
    ] {
        let file = read(text.as_bytes()).unwrap();
        assert_eq!(
            file.headline(),
            "bias spectroscopy from 1.5 V to -1.5 V, 2 points; bias -50.5 mV; 2023-04-20 09:05:01; \
             channels Bias calc, Current; comment: see [DATA], below"
        );
        assert_eq!(file.header.entries.len(), 6, "repeated keys are kept");
        assert_eq!(file.channel("Current [00002] [bwd]").unwrap().values, [200e-12, -125e-12]);
        assert!(file.channel("Current [filt]").unwrap().values[0].is_nan());
    }
}

#[test]
fn a_damaged_sweep_is_refused_with_its_line() {
    let damaged = |from, to| problem(DAT.replace(from, to).as_bytes());
    assert_eq!(damaged("\t0E+0", ""), "line 11 has 2 values under 3 titles");
    assert_eq!(damaged("\t0E+0", "\t0\t0"), "line 11 has 4 values under 3 titles");
    assert!(damaged("0E+0", "1,234.5").starts_with("Current [filt] on line 11 is \"1,234.5\""));
    assert!(damaged("\t", ";").contains("separated by tabs"));
}

#[test]
fn a_last_line_with_no_end_is_read_unless_its_number_is_cut() {
    let whole = b"Experiment\tSweep\n[DATA]\nBias (V)\tCurrent (A)\n0\t-1.5E-12\n1\t2.5E-12";
    assert_eq!(read(whole).unwrap().channels[1].values, [-1.5e-12, 2.5e-12]);
    for lost in 1..8 {
        assert!(read(&whole[..whole.len() - lost]).is_err(), "{lost} bytes lost");
    }
}

#[test]
fn an_image_cut_anywhere_is_refused() {
    let whole = read(&sxm(b"", Z_FORWARD, &SIX)).unwrap();
    let gsf = whole.export(data::Export::Gsf, &Default::default()).unwrap();
    for file in [sxm(b"", Z_FORWARD, &SIX), gsf] {
        for length in 26..file.len() {
            assert!(matches!(read(&file[..length]), Err(Error::Truncated(_))), "{length}");
        }
        assert!(
            problem(&[&file[..], b"more"].concat()).ends_with("24 bytes of data, and 28 follow")
        );
    }
}

#[test]
fn foreign_and_oversized_files_are_named() {
    assert_eq!(read(b""), Err(Error::Empty));
    assert_eq!(read(b"[Paramco32]\r\nTitel=x\r\nDATA"), Err(Error::Createc));
    assert_eq!(read(b"\x89PNG\r\n"), Err(Error::Foreign));
    for size in ["100000 100000", "4294967295 4294967295"] {
        let file = sxm(format!(":SCAN_PIXELS:\n{size}\n").as_bytes(), Z_FORWARD, &SIX);
        assert!(problem(&file).ends_with("over the limit of 512 MiB"));
    }
    let endless = sxm(&b":KEY:\n".repeat(200_000), Z_FORWARD, &SIX);
    assert_eq!(problem(&endless), "the header is over the limit of 1 MiB");
    assert!(problem(&sxm(b":SCAN_PIXELS:\n0 2\n", Z_FORWARD, &[])).contains("number of pixels"));
}
