//! What sets the surfaces apart, and what changes with the bias.

use spm::*;

use crate::rig::*;

/// The forward heights in picometres, levelled.
async fn heights_pm(rig: &Rig, bias_v: f64, settings: ScanSettings) -> Vec<f32> {
    rig.run(&[Action::Withdraw, bias(bias_v), Action::FeedbackOn, Action::Frame(settings)]).await;
    let mut heights = rig.scan().await.planes.swap_remove(0).values;
    data::level(&mut heights, settings.pixels as usize);
    heights.iter().map(|z| z * 1e12).collect()
}

fn rms(values: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = values.len() as f32;
    (values.map(|value| value * value).sum::<f32>() / count).sqrt()
}

#[tokio::test(start_paused = true)]
async fn each_surface_has_its_barrier() {
    for (options, expected_ev) in [("au111", 4.8), ("cu111", 4.6), ("si111", 4.45)] {
        let rig = Rig::with(options).await;
        rig.run(&[bias(0.7), setpoint(1e-9), Action::FeedbackOff]).await;
        let (start, mut logs) = (rig.readings().await.z, [0.0; 2]);
        for (log, lift_nm) in logs.iter_mut().zip([0.0, 0.25]) {
            rig.run(&[Action::Z(start + nm(lift_nm))]).await;
            for _ in 0..20 {
                *log += rig.readings().await.current.0.ln() / 20.0;
            }
        }
        let barrier_ev = ((logs[0] - logs[1]) / (2.0 * 0.25 * 5.123)).powi(2);
        assert!((barrier_ev - expected_ev).abs() < 0.15, "{options}: {barrier_ev} eV");
    }
}

#[tokio::test(start_paused = true)]
async fn co_on_copper_is_a_dip_with_ripples_that_fade_with_the_bias() {
    let rig = Rig::with("cu111,still").await;
    let (high, low) = (
        heights_pm(&rig, 2.0, square(20.0, 96)).await,
        heights_pm(&rig, 0.02, square(20.0, 96)).await,
    );
    let (deepest, tallest) = data::value_range(&high, 0.0);
    assert!((-55.0..-30.0).contains(&deepest) && tallest < 10.0, "{deepest} pm to {tallest} pm");
    let again = heights_pm(&rig, 2.0, square(20.0, 96)).await;
    let change = |other: &[f32]| rms(high.iter().zip(other).map(|(a, b)| a - b));
    let beyond_noise_pm = (change(&low).powi(2) - change(&again).powi(2)).sqrt();
    assert!(beyond_noise_pm > 1.0, "{beyond_noise_pm} pm");
}

#[tokio::test(start_paused = true)]
async fn silicons_halves_differ_only_in_filled_states() {
    let rig = Rig::with("si111,still").await;
    for (bias_v, expected_pm) in [(1.5, 0.0..6.0), (-1.5, 15.0..50.0)] {
        let heights = heights_pm(&rig, bias_v, square(6.0, 128)).await;
        let is_summit = |&index: &usize| {
            let around = (0..81).map(|near| index + near / 9 * 128 + near % 9 - 4 * 129);
            (4..124).contains(&(index % 128))
                && around.into_iter().all(|i| heights[i] <= heights[index])
        };
        let summits: Vec<_> = (4 * 129..124 * 128).filter(is_summit).map(|i| heights[i]).collect();
        let (low, high) = data::value_range(&summits, 0.25);
        assert!(summits.len() > 40, "{} atoms at {bias_v} V", summits.len());
        assert!(expected_pm.contains(&(high - low)), "{} pm at {bias_v} V", high - low);
        assert!(high - data::value_range(&heights, 0.0).0 > 130.0, "no corner hole");
    }
}

#[tokio::test(start_paused = true)]
async fn silicon_hardly_conducts_near_zero_and_a_small_bias_crashes_on_it() {
    let rig = Rig::with("si111").await;
    let currents = rig.spectrum(-1.0, 1.0, 21).await.traces.swap_remove(0).values;
    assert!(currents[11].abs() < 0.01 * currents[20] && currents[0] < -0.3 * currents[20]);
    rig.run(&[setpoint(3e-9), bias(0.005)]).await;
    assert!(rig.sim.truth().crashed);
}

#[tokio::test(start_paused = true)]
async fn a_contaminated_patch_is_rough_and_the_start_is_clean() {
    let rig = Rig::fast().await;
    let places =
        (0..400).map(|index| point(f64::from(index % 20) * 20.0, f64::from(index / 20) * 20.0));
    let is_deep_in = |at: &Point| {
        let corners = [(-20.0, 0.0), (20.0, 0.0), (0.0, -20.0), (0.0, 20.0)];
        corners
            .iter()
            .all(|(x, y)| rig.sim.is_contaminated(Point { x: at.x + nm(*x), y: at.y + nm(*y) }))
    };
    let center = places.into_iter().find(is_deep_in).expect("a patch");
    let clean = square(12.0, 48);
    let dirty = ScanSettings { frame: Frame { center, ..clean.frame }, ..clean };
    assert!(!rig.sim.is_contaminated(Point::default()));
    let clean_pm = rms(heights_pm(&rig, 1.0, clean).await.into_iter());
    assert!(rms(heights_pm(&rig, 1.0, dirty).await.into_iter()) > 3.0 * clean_pm);
}
