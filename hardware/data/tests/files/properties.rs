//! What holds for any measurement, and for any bytes.

use data::{Export, Region, Shape, read};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use spm::*;

use crate::samples::*;

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

fn sound_files() -> Vec<Vec<u8>> {
    let gsf = topograph(3, 2, |x, y| x * y).export(Export::Gsf, &region(Region::Whole)).unwrap();
    let sxm = data::sxm::write(&image(true, [0.0, 1e-9, 2e-9, 0.0, 5e-9, f32::NAN]), "note");
    vec![sxm, data::dat::write(&spectrum(true), "note"), gsf]
}

fn use_in_every_way(file: &data::DataFile, part: Region) {
    assert!(!file.headline().contains('\n'));
    if let Ok(found) = file.measure(&region(part)) {
        assert!(found.to_string().starts_with("Measured on"));
        assert!(file.export(Export::Csv, &region(part)).is_ok());
        for format in [Export::Gsf, Export::Png] {
            assert_eq!(
                file.export(format, &region(part)).is_ok(),
                matches!(file.shape, Shape::Image { .. })
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_image_comes_back_bit_for_bit(
        (pixels, lines) in (1..9_u32, 1..9_u32),
        values in vec(any::<u32>().prop_map(f32::from_bits), 128),
        (bias, angle) in (-10.0..10.0, -180.0..180.0),
        simulated: bool,
        comment in "(?s).{0,30}|(\n|:BIAS:|:SCANIT_END:|:DATA_INFO:|\x1a\x04|7){0,8}",
    ) {
        let mut image = image(simulated, [0.0; 6]);
        let Settings { scan, .. } = &mut image.settings;
        (scan.pixels, scan.lines, scan.frame.angle) = (pixels, lines, Degrees(angle));
        image.settings.bias = Volts(bias);
        for (plane, values) in image.planes.iter_mut().zip(values.chunks(64)) {
            plane.values = values[..(pixels * lines) as usize].to_vec();
        }
        let file = read(&data::sxm::write(&image, &comment)).unwrap();
        prop_assert_eq!(file.shape, Shape::Image { pixels: pixels as usize, lines: lines as usize });
        for (signal, plane) in file.channels.iter().zip(image.planes.iter().rev()) {
            prop_assert_eq!((signal.direction, bits(&signal.values)), (plane.direction, bits(&plane.values)));
        }
        prop_assert!(file.header.bias.unwrap().about(Volts(bias)));
        prop_assert!(file.header.frame.unwrap().angle.about(Degrees(angle)));
        prop_assert_eq!(file.header.simulated, simulated);
    }

    #[test]
    fn a_spectrum_comes_back_to_seven_digits(
        points in vec((-10.0..10.0_f32, -1e-8..1e-8_f32), 0..40),
        comment in "[a-z°µÅ][a-z°µÅ:,. ]{0,20}[a-z]",
    ) {
        let mut sweep = spectrum(false);
        (sweep.bias_v, sweep.traces[0].values) = points.iter().copied().unzip();
        let file = read(&data::dat::write(&sweep, &comment)).unwrap();
        prop_assert_eq!(file.shape, Shape::Sweep { points: points.len() });
        for (signal, written) in file.channels.iter().zip([&sweep.bias_v, &sweep.traces[0].values]) {
            prop_assert!(signal.values.iter().zip(written).all(|(a, b)| about_equal((*a).into(), (*b).into())));
        }
        prop_assert_eq!(file.header.comment, Some(comment));
    }

    #[test]
    fn mutated_bytes_never_panic(
        mut bytes in select(sound_files()),
        edits in vec((any::<Index>(), 0..3_usize, prop_oneof![
            vec(any::<u8>(), 0..3),
            "[-0-9E,\t\n:\\[\\]()]{1,3}|NaN|inf|E300|99999999999".prop_map(String::into_bytes),
        ]), 1..4),
    ) {
        for (place, removed, inserted) in edits {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + removed), inserted);
        }
        match read(&bytes) {
            Ok(file) => use_in_every_way(&file, Region::Whole),
            Err(error) => prop_assert!(!error.to_string().contains('\n')),
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: seeded().cases / 8, ..seeded() })]

    #[test]
    fn wild_pixels_in_a_wild_frame_never_panic(
        (pixels, lines) in (1..80_u32, 1..80_u32),
        wild in vec((any::<Index>(), any::<u32>().prop_map(f32::from_bits)), 0..40),
        exponent in prop_oneof![-12..-6, -300..300],
        part in select(&[Region::Whole, Region::Center, Region::BottomRight][..]),
    ) {
        let mut file = topograph(pixels, lines, |x, y| 0.1 * (x * y).sin());
        file.header.frame.as_mut().unwrap().width = Meters(10_f64.powi(exponent));
        for (place, value) in wild {
            *place.get_mut(&mut file.channels[0].values) = value;
        }
        use_in_every_way(&file, part);
    }
}
