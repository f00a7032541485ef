//! Measurements of surfaces and spectra whose answers are known exactly.

use std::f32::consts::{FRAC_PI_3, TAU};

use data::{Conductance, DataFile, Measurements, Region, Symmetry, Topography, Verdict};
use spm::*;

use crate::samples::*;

fn whole(file: &DataFile) -> Measurements {
    file.measure(&region(Region::Whole)).unwrap()
}

fn topography(file: &DataFile) -> Topography {
    whole(file).topography.unwrap()
}

/// White noise within half a unit of zero, always the same at one place.
fn noise(x: f32, y: f32) -> f32 {
    let mix = |key: u64| (key ^ key >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let key = u64::from(x.to_bits()) << 32 | u64::from(y.to_bits());
    (mix(mix(mix(key))) >> 40) as f32 / (1 << 24) as f32 - 0.5
}

fn terraces(x: f32, y: f32) -> f32 {
    0.01 * x - 0.02 * y + 0.004 * noise(x, y) + if x > 30.0 { 0.314 } else { 0.0 }
}

#[test]
fn tilt_step_and_flat_ground_are_found_where_they_are() {
    let file = topograph(200, 100, terraces);
    let Topography { tilt, step_heights, flat_regions, .. } = topography(&file);
    let [right, up] = tilt.unwrap();
    assert!((right.0 - 0.573).abs() < 0.01 && (up.0 - 1.146).abs() < 0.01, "{tilt:?}");
    assert!(
        matches!(step_heights[..], [step] if (step.0 - 0.314e-9).abs() < 2e-12),
        "{step_heights:?}"
    );
    assert!(flat_regions[0].width.about(Meters(20e-9)));
    let on_the_step = file.point_at(150, 50).unwrap();
    assert!(flat_regions.iter().all(|flat| flat.distance_to(on_the_step).0 > 0.0));

    let left = file.measure(&region(Region::Left)).unwrap();
    assert!((left.rms_roughness.as_ref().unwrap().value - 4e-12 / 12_f64.sqrt()).abs() < 0.1e-12);
    assert!(left.to_string().starts_with("Measured on Z, left region:\n"));
    assert!(left.to_string().contains("Step heights  none found"));
}

#[test]
fn what_was_not_measured_counts_for_nothing() {
    let stopped = topograph(200, 100, |x, y| if y < 9.9 { terraces(x, y) } else { f32::NAN });
    let half = whole(&stopped);
    assert_eq!(half.measured_share, 0.5);
    let top = topograph(200, 100, terraces).measure(&region(Region::Top)).unwrap();
    assert_eq!((half.range, half.rms_roughness), (top.range, top.rms_roughness));
    let bottom = stopped.measure(&region(Region::Bottom)).unwrap();
    assert_eq!(bottom.to_string(), "Measured on Z, bottom region: it holds no values");
}

#[test]
fn a_jump_between_lines_is_not_a_step() {
    let changed_tip =
        topograph(96, 96, |x, y| 0.004 * noise(x, y) + if y > 9.0 { 0.2 } else { 0.0 });
    assert_eq!(topography(&changed_tip).step_heights, []);
}

#[test]
fn lattices_are_told_apart_and_noise_has_none() {
    let lattice = |directions: u8, turn: f32, first: f32| {
        let wave = |x: f32, y: f32, index: u8| {
            let (sin, cos) = (first + turn * f32::from(index)).sin_cos();
            (TAU * (x * cos + y * sin) / 1.5).cos()
        };
        let height =
            |x, y| (0..directions).map(|index| wave(x, y, index)).sum::<f32>() + noise(x, y);
        let found = whole(&topograph(150, 90, |x, y| 0.01 * height(x, y))).lattice;
        found.map(|lattice| (lattice.symmetry, (lattice.period.0 * 1e11).round()))
    };
    assert_eq!(lattice(3, FRAC_PI_3, 0.3), Some((Symmetry::Hexagonal, 173.0)));
    assert_eq!(lattice(2, TAU / 4.0, 0.0), Some((Symmetry::Square, 150.0)));
    assert_eq!(lattice(1, 0.0, 0.3), Some((Symmetry::Stripes, 150.0)));
    assert_eq!(
        lattice(3, FRAC_PI_3, TAU / 4.0),
        Some((Symmetry::Hexagonal, 173.0)),
        "along the lines"
    );
    assert_eq!(lattice(0, 0.0, 0.0), None);
    assert_eq!(
        whole(&topograph(96, 96, |x, y| 0.1 * noise(1.0, y) + 0.004 * noise(x, y))).lattice,
        None
    );
    assert_eq!(whole(&topograph(200, 100, terraces)).lattice, None);
}

#[test]
fn an_ordered_layer_is_no_double_tip_and_bare_ground_gives_no_verdict() {
    let from_site = |place: f32| place - 4.0 * (place / 4.0).round();
    let layer = |x, y| 0.08 * (-4.0 * (from_site(x).powi(2) + from_site(y).powi(2))).exp();
    assert_ne!(topography(&topograph(128, 128, layer)).tip.verdict, Verdict::Double);
    assert_eq!(
        topography(&topograph(128, 128, |x, y| 0.004 * noise(x, y))).tip.verdict,
        Verdict::Unsure
    );
}

#[test]
fn long_streaks_make_a_tip_unstable_and_short_ones_do_not() {
    let verdict = |length_nm: f32| {
        let is_streak = |x: f32, y: f32| x < length_nm && noise(1.0, y) > 0.0;
        let mut file = topograph(96, 96, |x, y| 0.03 * f32::from(is_streak(x, y)));
        file.channels[1] = topograph(96, 96, |_, _| 0.0).channels.remove(1);
        topography(&file).tip.verdict
    };
    assert_eq!((verdict(3.0), verdict(9.0)), (Verdict::Unsure, Verdict::Unstable));
}

#[test]
fn at_constant_height_the_current_is_measured() {
    let rows = b"\t0\tZ\tm\tforward\n\t1\tCurrent\tA\tforward";
    let stored = [[1e-9; 6], [0.0, 3e-12, 0.0, 0.0, 3e-12, 0.0]].concat();
    let found = whole(&data::read(&sxm(b"", rows, &stored)).unwrap());
    assert_eq!((found.channel.as_str(), &found.topography), ("Current", &None));
}

fn conductance(current_na: impl Fn(f32) -> f32) -> Conductance {
    let mut sweep = spectrum(false);
    sweep.bias_v = (0..401).map(|point| 1.0 - point as f32 / 200.0).collect();
    let current = |bias: &f32| 1e-9 * (current_na(*bias) + 1e-3 * noise(*bias, 1.0));
    sweep.traces[0].values = sweep.bias_v.iter().map(current).collect();
    whole(&data::read(&data::dat::write(&sweep, "")).unwrap()).conductance.unwrap()
}

#[test]
fn an_onset_is_a_bend_and_not_a_curve_or_a_clipped_end() {
    let onset = conductance(|bias| bias + 2.0 * (bias - 0.3).max(0.0)).onset.unwrap();
    assert!((onset.bias - Volts(0.3)).abs() < Volts(0.006));
    assert!((onset.below_s - 1e-9).abs() < 5e-11 && (onset.above_s - 3e-9).abs() < 5e-11);
    assert_eq!(conductance(|bias| (5.0 * bias).sinh()).onset, None);
    let clipped = conductance(|bias| (20.0 * bias).clamp(-10.0, 10.0));
    assert_eq!((clipped.onset, clipped.clipped_points), (None, 202));
    assert!(clipped.didv_s.iter().all(|didv| (didv - 20e-9).abs() < 3e-10));
}

#[test]
fn a_vibration_is_no_lattice() {
    let hum = |sign: f32| topograph(96, 96, move |x, y| 0.01 * (sign * 4.0 * x + 3.0 * y).sin());
    let mut file = hum(1.0);
    assert!(whole(&file).lattice.is_some());
    file.channels[1] = hum(-1.0).channels.remove(1);
    assert_eq!(whole(&file).lattice, None);
}
