//! What a frame costs with 10 runs on record and with 10,000, and how often an idle window asks for one.
//!
//!     cargo run --release -p ui --example frame_cost
#![allow(clippy::unwrap_used, reason = "a failure here is a failed benchmark")]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/panels/window.rs"]
mod window;

use std::time::{Duration, Instant};

use api::{Mode, Status};
use journal::NewRun;
use window::Window;

const FRAMES: usize = 100;
const MOST_RATIO: f64 = 1.5;

fn window_with(runs: usize) -> Window {
    Window::after(Default::default(), async |rig| {
        for number in 0..runs - 1 {
            let request = &format!("What did frame {number} show?");
            let new = NewRun { request, mode: Mode::Chat, instrument: "bench", simulated: true };
            let run = rig.journal.begin_run(new).unwrap().id;
            rig.journal
                .finish_run(run, Status::Done, "A **clean** terrace with two steps.")
                .unwrap();
        }
        rig.run("scan; spectrum -1 V to 1 V").await;
        rig
    })
}

fn main() {
    let mut windows = [10, 10_000].map(window_with);
    println!("| Panel | 10 runs | 10,000 runs | Ratio | Idle frames that asked for another |");
    for page in ["Bench", "Runs"] {
        for window in &mut windows {
            window.go_to(page);
            window.harness.remove_cursor();
            window.frames(30);
        }
        let (mut costs, mut restless) = ([Vec::new(), Vec::new()], 0);
        // In turns, so that both meet the same load on the machine.
        for _ in 0..FRAMES {
            for (window, costs) in windows.iter_mut().zip(&mut costs) {
                window.serve();
                let start = Instant::now();
                window.harness.step();
                costs.push(start.elapsed());
                // The wait until the readings would turn stale is no request for a frame.
                restless += usize::from(window.rests_for() < Duration::from_secs(1));
            }
        }
        let [few_ms, many_ms] =
            costs.map(|mut costs| costs.select_nth_unstable(FRAMES / 2).1.as_secs_f64() * 1e3);
        let ratio = many_ms / few_ms;
        println!(
            "| {page} | {few_ms:.1} ms | {many_ms:.1} ms | {ratio:.2} | {restless} of {} |",
            2 * FRAMES
        );
        assert!(ratio <= MOST_RATIO && restless == 0);
    }
}
