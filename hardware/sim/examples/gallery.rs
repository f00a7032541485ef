//! Saves a few simulated frames and a spectrum in a folder, and prints how long each took.
//!
//! `cargo run --release -p sim --example gallery -- FOLDER [SEED]`

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use drivers::TokioClock;
use drivers::nanonis::Nanonis;
use sim::{Config, Simulator, Speed};
use spm::*;

struct Unwatched;

impl Observer for Unwatched {
    fn cancelled(&self) -> bool {
        false
    }

    fn rows(&self, _: Rows) {}
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let folder = PathBuf::from(arguments.next().ok_or("name a folder to save in")?);
    let seed = arguments.next().map_or(Ok(0), |seed| seed.parse())?;
    std::fs::create_dir_all(&folder)?;

    let clock = Arc::new(TokioClock::new());
    let config = Config { seed, speed: Speed::Max };
    let simulator = Simulator::new(config, clock.clone());
    let stm = Nanonis::connect(Arc::new(simulator), clock.clone()).await?;
    let start = stm.state().await?.scan;

    let since = Instant::now();
    (0..1000).for_each(|_| drop(Simulator::new(config, clock.clone())));
    println!("a new simulator: {:.1?}", since.elapsed() / 1000);
    let since = Instant::now();
    for _ in 0..1000 {
        stm.state().await?;
    }
    println!("reading the state: {:.1?}", since.elapsed() / 1000);

    let frame = |side_nm: f64, pixels| {
        let side = Meters(side_nm * 1e-9);
        let frame = Frame { width: side, height: side, ..start.frame };
        Action::Frame(ScanSettings { frame, pixels, lines: pixels, ..start })
    };
    let junction = |bias, setpoint| [Action::Setpoint(Amps(setpoint)), Action::Bias(Volts(bias))];
    let sweep = Sweep { from: Volts(-1.0), to: Volts(1.0), points: 256 };
    let home = Action::Move(Point::default());
    let pulse = Action::Pulse { bias: Volts(5.0), width: Seconds(0.05) };
    let gallery = [
        ("spectrum", vec![Action::Spectrum(sweep)]),
        ("thumbnail", vec![frame(50.0, 16), Action::Scan]),
        ("20nm", vec![frame(20.0, 256), Action::Scan]),
        ("50nm", vec![frame(50.0, 256), Action::Scan]),
        ("200nm", vec![frame(200.0, 256), Action::Scan]),
        ("atoms", [&junction(0.01, 2e-9)[..], &[frame(8.0, 256), Action::Scan]].concat()),
        (
            "pulsed",
            [&junction(1.0, 1e-10)[..], &[frame(50.0, 256), home, pulse, Action::Scan]].concat(),
        ),
        ("crashed", vec![home, Action::Bias(Volts(-1.0)), Action::Scan]),
    ];
    for (name, actions) in gallery {
        for action in actions {
            let since = Instant::now();
            let Some(measurement) = stm.perform(action, &Unwatched).await? else { continue };
            println!("{name}: {:.1?}; {}", since.elapsed(), data::describe(&measurement));
            let (extension, bytes) = match &measurement {
                Measurement::Image(image) => ("sxm", data::sxm::write(image, name)),
                Measurement::Spectrum(spectrum) => ("dat", data::dat::write(spectrum, name)),
            };
            std::fs::write(folder.join(name).with_extension(extension), bytes)?;
        }
    }
    Ok(())
}
