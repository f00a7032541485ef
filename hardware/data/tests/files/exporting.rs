//! What other programs are given.

use std::io::Cursor;

use data::{DataFile, Export, Region, Selection, read};

use crate::samples::*;

fn stopped(simulated: bool) -> DataFile {
    let image = image(simulated, [1.0, 2.0, 3.0, 6.0, f32::NAN, f32::NAN]);
    read(&data::sxm::write(&image, "T = 4 K\nXRes = 9")).unwrap()
}

fn csv(file: &DataFile, selection: &Selection) -> String {
    String::from_utf8(file.export(Export::Csv, selection).unwrap()).unwrap()
}

/// The width, and the red, green and blue of every dot.
fn picture(file: &DataFile) -> (usize, Vec<[u8; 3]>) {
    let png = file.export(Export::Png, &Selection::default()).unwrap();
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut dots = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut dots).unwrap().width;
    (width as usize, dots.as_chunks().0.to_vec())
}

#[test]
fn a_gsf_keeps_the_place_and_settings_and_owns_up_to_filled_pixels() {
    let file = stopped(true);
    let gsf = read(&file.export(Export::Gsf, &Selection::default()).unwrap()).unwrap();
    assert_eq!(
        (gsf.shape, &gsf.channels[0].values[..]),
        (file.shape, &[1.0, 2.0, 3.0, 6.0, 3.0, 3.0][..])
    );
    assert_eq!(gsf.header.get("PixelsFilledWithMean"), Some("2"));
    assert!(gsf.point_at(2, 0).unwrap().distance_to(file.point_at(2, 0).unwrap()).0 < 1e-15);
    assert_eq!((gsf.header.bias, gsf.header.time), (file.header.bias, file.header.time));
    assert_eq!((gsf.header.setpoint, gsf.header.simulated), (file.header.setpoint, true));
}

#[test]
fn a_table_has_units_gaps_and_the_mark() {
    let selection = Selection { channel: Some("z".to_owned()), region: Region::Bottom };
    let table = csv(&stopped(true), &selection);
    let rows: Vec<_> = table.lines().collect();
    assert_eq!(rows[0], r#""Column","Row","Scanner X (m)","Scanner Y (m)","Z (m)",Simulated"#);
    assert_eq!(rows[1], "0,1,-6.16025404e-9,-2.33012702e-9,6e0,TRUE");
    assert!(rows.len() == 4 && rows[3].ends_with(",,TRUE"));
}

#[test]
fn a_title_stays_text_in_a_spreadsheet() {
    let file = read(b"Experiment\tSweep\n[DATA]\n=1+1\t-a,\"b\"\t@c\t1/2\n1\t2\t3\t-4\n").unwrap();
    let table = "\"'=1+1\",\"'-a,\"\"b\"\"\",\"'@c\",\"'1/2\"\r\n1e0,2e0,3e0,-4e0\r\n";
    assert_eq!(csv(&file, &Selection::default()), table);
    let refusal = file.export(Export::Png, &Selection::default()).unwrap_err();
    assert_eq!(refusal.to_string(), "a sweep exports as .csv, not as .png");
}

#[test]
fn a_picture_has_true_proportions_and_a_true_scale_bar() {
    let (width, dots) = picture(&topograph(128, 64, |x, y| f32::from(x > 20.0 && y < 3.0)));
    assert_eq!((width, dots.len() / width), (512, 256 + 80));
    let brightness = |x: usize, y: usize| dots[y * width + x].map(u32::from).iter().sum::<u32>();
    assert!(brightness(500, 10) > brightness(10, 10).max(brightness(500, 250)) + 300);
    let bar = dots[270 * width..][..width / 2].iter().filter(|dot| **dot == [255; 3]).count();
    assert_eq!(bar, 100, "5 nm of 25.6 nm");
}

#[test]
fn a_terrace_in_one_corner_leaves_the_rest_of_a_picture_its_colours() {
    let relief_nm =
        |x: f32, y: f32| 0.01 * (3.0 * x).sin() + 0.235 * f32::from(x > 21.0 && y < 4.0);
    let (width, dots) = picture(&topograph(128, 128, relief_nm));
    let reds = dots[400 * width..][..width].iter().map(|[red, ..]| *red);
    assert!(reds.max() > Some(150), "the ripple stays within the darkest colours");
}

#[test]
fn a_simulated_picture_says_so_on_its_face() {
    assert_ne!(picture(&stopped(true)), picture(&stopped(false)));
}
