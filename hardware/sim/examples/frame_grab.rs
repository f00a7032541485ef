//! Serves a finished 512 × 512 frame on loopback, for `benches/frame_grab.py`.
//!
//! Prints the port that is left for other clients. Then, for each line of its input, it grabs the
//! frame through the driver and prints the seconds that this took and the sum of the heights.

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use drivers::TokioClock;
use drivers::nanonis::{Nanonis, Tcp};
use sim::{Config, Simulator, Speed, Unwatched};
use spm::{Action, Instrument, ScanDirection, ScanSettings};

const PORT: u16 = 28_501;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let clock = Arc::new(TokioClock::new());
    let simulator =
        Simulator::new(Config { speed: Speed::Max, ..Config::default() }, clock.clone());
    let _server = simulator.serve(PORT).await?;
    let driver = Nanonis::connect(Arc::new(Tcp::new("127.0.0.1", PORT)), clock).await?;
    let frame = ScanSettings { pixels: 512, lines: 512, ..driver.state().await?.scan };
    for action in [Action::Frame(frame), Action::Scan] {
        driver.perform(action, &Unwatched).await?;
    }
    println!("{}", PORT + 3);
    for _ in std::io::stdin().lines() {
        let began = Instant::now();
        let heights_m = driver.latest_heights_m(ScanDirection::Forward).await?;
        let time_s = began.elapsed().as_secs_f64();
        println!("{time_s} {}", heights_m.into_iter().map(f64::from).sum::<f64>());
    }
    Ok(())
}
