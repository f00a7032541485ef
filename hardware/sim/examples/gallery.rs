//! Renders each surface and kind of tip into a folder, and prints how long each frame took. It fails
//! if a frame of 256 × 256 pixels is less than 500 times faster than real time.
//!
//! `cargo run --release -p sim --example gallery -- FOLDER [SEED]`

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use data::{Export, Selection};
use drivers::TokioClock;
use drivers::nanonis::Nanonis;
use sim::{Config, Simulator, Speed, Unwatched};
use spm::*;
use strum::VariantNames;

const LEAST_SPEEDUP: f64 = 500.0;

/// A name, the simulator's options, the frame's side in nm, and what is done first.
type Picture = (String, String, f64, Vec<Action>);

fn pictures() -> Vec<Picture> {
    let junction = |bias_v: f64, setpoint_a| {
        let (bias, setpoint) = (Action::Bias(Volts(bias_v)), Action::Setpoint(Amps(setpoint_a)));
        vec![Action::Withdraw, bias, setpoint, Action::FeedbackOn]
    };
    let pulse = Action::Pulse { bias: Volts(5.0), width: Seconds(0.05) };
    let crash = [0.0, 1.0].map(|bias_v| Action::Bias(Volts(bias_v)));
    let special = [
        ("atoms", "au111", 8.0, junction(0.01, 2e-9)),
        ("survey", "au111", 300.0, vec![]),
        ("pulsed", "au111", 50.0, vec![pulse]),
        ("crash", "au111", 50.0, crash.to_vec()),
        ("creep", "au111,night", 50.0, vec![]),
        ("ripples", "cu111", 30.0, junction(0.02, 100e-12)),
        ("empty", "si111", 12.0, junction(1.5, 100e-12)),
        ("filled", "si111", 12.0, junction(-1.5, 100e-12)),
    ];
    let special = special.map(|(name, options, side_nm, first)| {
        (name.to_owned(), options.to_owned(), side_nm, first)
    });
    let usual = sim::Surface::VARIANTS.iter().flat_map(|surface| {
        let with =
            move |tip| (format!("{surface}-{tip}"), format!("{surface},{tip}"), 50.0, vec![]);
        sim::TipState::VARIANTS.iter().map(with)
    });
    usual.chain(special).collect()
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let folder = PathBuf::from(arguments.next().ok_or("name a folder to save in")?);
    let seed = arguments.next().map_or(Ok(0), |seed| seed.parse())?;
    std::fs::create_dir_all(&folder)?;

    let mut least_speedup = f64::INFINITY;
    for (name, options, side_nm, first) in pictures() {
        let config =
            Config { seed, speed: Speed::Max, ..Config::default() }.with_options(&options)?;
        let clock = Arc::new(TokioClock::new());
        let stm = Nanonis::connect(Arc::new(Simulator::new(config, clock.clone())), clock).await?;
        let (start, side) = (stm.state().await?.scan, Meters(side_nm * 1e-9));
        let frame = Frame { width: side, height: side, ..start.frame };
        // Half a second for a line each way, as at the start.
        let settings = ScanSettings { frame, speed: MetersPerSecond(2.0 * side.0), ..start };
        for action in first.into_iter().chain([Action::Frame(settings)]) {
            stm.perform(action, &Unwatched).await?;
        }

        let since = Instant::now();
        let Some(Measurement::Image(image)) = stm.perform(Action::Scan, &Unwatched).await? else {
            return Err("a scan gave no image".into());
        };
        let took = since.elapsed();
        let speedup = settings.duration().0 / took.as_secs_f64();
        least_speedup = least_speedup.min(speedup);
        println!("{name}: {took:.0?}, {speedup:.0} times faster than real time");

        let (bytes, path) = (data::sxm::write(&image, &name), folder.join(&name));
        let picture = data::read(&bytes)?.export(Export::Png, &Selection::default())?;
        std::fs::write(path.with_extension("sxm"), bytes)?;
        std::fs::write(path.with_extension("png"), picture)?;
    }
    if least_speedup < LEAST_SPEEDUP {
        return Err(
            format!("a frame was only {least_speedup:.0} times faster than real time").into()
        );
    }
    Ok(())
}
