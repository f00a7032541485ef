//! Times `Request::Stop` to its first bytes on the wire: `stop_latency [ROUNDS]`.
//!
//! Real time, TCP on loopback and a journal on disk. Each round takes one sample under each load,
//! so that whatever else the machine is doing falls on all of them alike.
#![allow(clippy::unwrap_used, reason = "a failure here is a failed benchmark")]

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use api::{ModeChoice, Request, Status};
use drivers::TokioClock;
use drivers::nanonis::protocol::{Command, ScanAction};
use drivers::nanonis::{Connector, Stream, Tcp};
use models::embedded::Embedded;
use parking_lot::Mutex;
use rand::{Rng, SeedableRng};
use scenarios::{Rig, Setup};
use service::Settings;
use sim::Simulator;
use tokio::runtime::{Builder, Runtime};
use tokio::time::sleep;
use tokio_util::io::InspectWriter;

const RUNS_TO_COMPRESS: u32 = 200;
/// Lets the work of one load die down before the next is sampled.
const REST: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug)]
enum Load {
    Idle,
    Generating,
    Sweeping,
    Compressing,
}

/// Notes when the socket has taken the request with which every halt begins.
struct Tap {
    tcp: Tcp,
    halted: Arc<Mutex<Option<Instant>>>,
}

#[async_trait::async_trait]
impl Connector for Tap {
    async fn open(&self, offset: u16) -> io::Result<Box<dyn Stream>> {
        let halted = self.halted.clone();
        Ok(Box::new(InspectWriter::new(self.tcp.open(offset).await?, move |bytes: &[u8]| {
            if bytes.starts_with(ScanAction::NAME.as_bytes()) {
                halted.lock().get_or_insert_with(Instant::now);
            }
        })))
    }

    fn address(&self, offset: u16) -> String {
        self.tcp.address(offset)
    }
}

fn main() {
    let rounds = std::env::args().nth(1).map_or(300, |text| text.parse().expect("a number"));
    // A controller is another computer, so the simulator borrows no thread from the service.
    let controller = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let sim = Simulator::new(sim::Config::default(), Arc::new(TokioClock::new()));
    let (_server, port) = controller.block_on(scenarios::serve(&sim));
    Runtime::new().unwrap().block_on(measure(sim, port, rounds));
}

async fn measure(sim: Simulator, port: u16, rounds: u32) {
    let tap = Arc::new(Tap { tcp: Tcp::new("127.0.0.1", port), halted: Arc::default() });
    let setup = Setup {
        on_disk: true,
        settings: Settings { budget_tokens: u32::MAX, ..Settings::default() },
        model: Some(Arc::new(Embedded::new())),
        connector: Some(tap.clone()),
        ..Setup::default()
    };
    let rig = Rig::on(setup, sim, tempfile::tempdir().unwrap());
    rig.ask(Request::LoadModel).await;
    for _ in 0..RUNS_TO_COMPRESS {
        rig.run("read; log the terrace is clean").await;
    }

    let loads = [Load::Idle, Load::Generating, Load::Sweeping, Load::Compressing];
    let mut samples = loads.map(|load| (load, Vec::new()));
    let mut dice = rand_pcg::Pcg64Mcg::seed_from_u64(0);
    for _ in 0..rounds {
        for (load, times) in &mut samples {
            sleep(REST).await;
            let into_it = Duration::from_millis(dice.random_range(10..80));
            times.extend(sample(&rig, &tap, *load, into_it).await);
        }
    }
    println!("load         samples  p50 ms  p99 ms  max ms");
    for (load, mut times) in samples {
        times.sort();
        let [p50, p99, max] = [50, 99, 100].map(|percent| {
            let rank = (times.len() * percent).div_ceil(100).max(1);
            times.get(rank - 1).map_or(f64::NAN, |time| time.as_secs_f64() * 1e3)
        });
        println!("{:<12} {:>7} {p50:>7.2} {p99:>7.2} {max:>7.2}", format!("{load:?}"), times.len());
    }
}

/// `None` if the load had ended before the stop.
async fn sample(rig: &Rig, tap: &Tap, load: Load, into_it: Duration) -> Option<Duration> {
    let stop = async || {
        sleep(into_it).await;
        tap.halted.lock().take();
        let asked = Instant::now();
        rig.ask(Request::Stop).await;
        (asked, tap.halted.lock().unwrap() - asked)
    };
    let run = match load {
        Load::Idle => return Some(stop().await.1),
        Load::Generating => {
            let text = "Go to 0.8 V and 50 pA, make the frame 30 nm wide and take an image".into();
            // The plan is left unanswered, so that a model that finishes early changes nothing.
            *rig.answer.lock() = Some(api::Answer::Unattended);
            rig.launch(Request::Say { text, mode: ModeChoice::Auto })
        }
        Load::Sweeping => {
            *rig.answer.lock() = Some(api::Answer::Yes);
            let run = rig.begin("spectrum -1 V to 1 V");
            while !rig.sim.truth().busy {
                sleep(Duration::from_millis(5)).await;
            }
            run
        }
        Load::Compressing => {
            let compress = async { (rig.ask(Request::Compress).await, Instant::now()).1 };
            let (ended, (asked, time)) = tokio::join!(compress, stop());
            rig.ask(Request::UndoCompression).await;
            return (ended > asked + time).then_some(time);
        }
    };
    let (_, time) = stop().await;
    (run.await.unwrap().status == Status::Stopped).then_some(time)
}
