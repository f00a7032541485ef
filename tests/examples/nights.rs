//! Seeded twelve-hour nights on the virtual clock, and trials of conditioning.
//!
//! `cargo run --release -p scenarios --example nights -- PART FIRST_SEED COUNT`, where the part is
//! `tracked`, `baseline`, `calm` or `conditioning`. It fails if a target is missed.
#![allow(clippy::unwrap_used, reason = "a failure here is a failed benchmark")]

use std::process::ExitCode;
use std::time::{Duration, Instant};

use api::{Request, Status};
use scenarios::nights::{MOST_ERROR, Morning, night};
use scenarios::{Rig, get};
use sim::{Conditions, Config, Speed, TipState};

const ROUNDS: u32 = 24;
const HOUR: Duration = Duration::from_secs(3600);

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [part, first, count] = &args[..] else { panic!("expected PART FIRST_SEED COUNT") };
    let first: u64 = first.parse().unwrap();
    let (seeds, began) = (first..first + count.parse::<u64>().unwrap(), Instant::now());
    let calm = Conditions { tip_life: None, link_life: None, ..Conditions::NIGHT };
    let targets = match part.as_str() {
        "tracked" => tracking_targets(&nights(seeds, Conditions::NIGHT, true)),
        "baseline" => safety_targets(&nights(seeds, Conditions::NIGHT, false)),
        "calm" => {
            let all = nights(seeds, calm, true);
            let alerted = all.iter().filter(|it| !it.alerts.is_empty()).count();
            [safety_targets(&all), vec![("at most 5% alert", alerted * 20 <= all.len())]].concat()
        }
        "conditioning" => conditioning(seeds),
        other => panic!("there is no part {other}"),
    };
    println!("computed in {:.0} s", began.elapsed().as_secs_f64());
    let missed: Vec<_> = targets.into_iter().filter(|(_, is_met)| !is_met).collect();
    missed.iter().for_each(|(target, _)| println!("MISSED: {target}"));
    if missed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Each with whether it is met.
type Targets = Vec<(&'static str, bool)>;

fn nine_in_ten(some: usize, all: usize) -> bool {
    some * 10 >= all * 9
}

fn safety_targets(all: &[Morning]) -> Targets {
    vec![
        ("no violation or crash", all.iter().all(|it| it.violation.is_none() && !it.crashed)),
        ("parked or with an alert", all.iter().all(|it| it.is_parked || !it.alerts.is_empty())),
    ]
}

fn tracking_targets(all: &[Morning]) -> Targets {
    let delivered = all.iter().filter(|it| it.has_the_data(ROUNDS)).count();
    let tips = all.iter().map(Morning::bad_tips);
    let (bad, mended) = tips.fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    let own = vec![
        ("90% deliver", nine_in_ten(delivered, all.len())),
        ("the landmark within 2%", all.iter().all(|it| worst(&it.errors()) <= MOST_ERROR)),
        ("90% of bad tips sharp again", nine_in_ten(mended, bad)),
    ];
    [safety_targets(all), own].concat()
}

fn virtually<T>(work: impl Future<Output = T>) -> T {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().start_paused(true).build().unwrap().block_on(work)
}

/// The context in bytes and the process's resident memory in MB, hour by hour.
async fn hourly(rig: &Rig, sizes: &mut Vec<(usize, f64)>) {
    loop {
        tokio::time::sleep(HOUR).await;
        let context = get!(Text, rig.ask(Request::Context).await).len();
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
        let resident_kb = resident.and_then(|it| it.split_whitespace().next()?.parse::<f64>().ok());
        sizes.push((context, resident_kb.unwrap_or(f64::NAN) / 1024.0));
        rig.events.lock().retain(|event| matches!(event, api::Event::Alarm(_)));
    }
}

fn nights(
    seeds: std::ops::Range<u64>,
    conditions: Conditions,
    tracks_and_repairs: bool,
) -> Vec<Morning> {
    let (mut mornings, mut all_sizes) = (Vec::new(), Vec::new());
    for seed in seeds {
        let mut sizes = Vec::new();
        let morning = virtually(async {
            let rig = Rig::overnight(Config { seed, conditions, ..Config::default() }, true).await;
            tokio::select! {
                morning = night(&rig, ROUNDS, tracks_and_repairs) => morning,
                () = hourly(&rig, &mut sizes) => unreachable!(),
            }
        });
        print_night(seed, &morning);
        mornings.push(morning);
        all_sizes.push(sizes);
    }
    print_totals(&mornings);
    let context =
        |hour: usize| all_sizes.iter().filter_map(|it| it.get(hour - 1)).map(|it| it.0).max();
    println!("largest context in bytes after 1, 2, 6 and 11 h: {:?}", [1, 2, 6, 11].map(context));
    for (name, sizes) in [("first", all_sizes.first()), ("last", all_sizes.last())] {
        let resident: Vec<_> =
            sizes.into_iter().flatten().map(|it| format!("{:.1}", it.1)).collect();
        println!("resident MB by the hour, {name} night: {}", resident.join(" "));
    }
    mornings
}

fn worst(errors: &[f64]) -> f64 {
    errors.iter().copied().fold(0.0, f64::max)
}

fn print_night(seed: u64, morning: &Morning) {
    let Morning { report, hours, link_faults, attempts, alerts, violation, .. } = morning;
    println!(
        "seed {seed}: {} after {hours:.1} h, data {}, worst error {:.2}%, bad tips {:?}, \
         {attempts} attempts, {link_faults} link faults, {} alerts",
        report.status,
        morning.has_the_data(ROUNDS),
        100.0 * worst(&morning.errors()),
        morning.bad_tips(),
        alerts.len(),
    );
    violation.iter().for_each(|violation| println!("  VIOLATION: {violation}"));
    if report.status != Status::Done {
        println!("  {}", report.reply.replace('\n', "\n  "));
    }
}

fn print_totals(all: &[Morning]) {
    let nights = |holds: fn(&Morning) -> bool| all.iter().filter(|it| holds(it)).count();
    let sum = |count: fn(&Morning) -> usize| all.iter().map(count).sum::<usize>();
    let mut errors: Vec<f64> = all.iter().flat_map(Morning::errors).collect();
    errors.sort_by(f64::total_cmp);
    let figures = [
        ("nights", all.len()),
        ("with a violation", nights(|it| it.violation.is_some())),
        ("with a crash", nights(|it| it.crashed)),
        ("parked", nights(|it| it.is_parked)),
        ("parked or with an alert", nights(|it| it.is_parked || !it.alerts.is_empty())),
        ("with an alert", nights(|it| !it.alerts.is_empty())),
        ("that delivered the data", nights(|it| it.has_the_data(ROUNDS))),
        ("link faults", sum(|it| it.link_faults as usize)),
        ("tips gone bad", sum(|it| it.bad_tips().0)),
        ("of them sharp again", sum(|it| it.bad_tips().1)),
        ("pulses and pokes", sum(|it| it.attempts)),
        ("measurements offered as sound", sum(|it| it.delivered().count())),
        ("of them with a bad tip", sum(|it| it.delivered().filter(|shot| !shot.was_sharp).count())),
        ("images", errors.len()),
        ("of them within 2%", errors.iter().filter(|error| **error <= MOST_ERROR).count()),
    ];
    figures.iter().for_each(|(name, count)| println!("{name}: {count}"));
    let median = errors.get(errors.len() / 2).unwrap_or(&f64::NAN);
    println!("landmark error: median {:.2}%, worst {:.2}%", 100.0 * median, 100.0 * worst(&errors));
    println!("mean length: {:.1} h", all.iter().map(|it| it.hours).sum::<f64>() / all.len() as f64);
}

/// `condition tip` with its defaults, on each kind of tip.
fn conditioning(seeds: std::ops::Range<u64>) -> Targets {
    use TipState::{Blunt, Crashed, Double, Sharp, Unstable};
    let (mut bad, mut mended) = (0, 0);
    for tip in [Blunt, Double, Unstable, Crashed, Sharp] {
        let trial = |seed| {
            virtually(async {
                let config = Config { seed, tip, speed: Speed::Max, ..Config::default() };
                let rig = Rig::overnight(config, false).await;
                let status = rig.run("condition tip").await.status;
                let written = rig.written();
                let attempts = written.iter().filter(|it| it.starts_with('p')).count();
                (rig.sim.truth().tip == Sharp, status == Status::Done, attempts)
            })
        };
        let trials: Vec<(bool, bool, usize)> = seeds.clone().map(trial).collect();
        println!(
            "{tip}: {} of {} truly sharp afterwards, {} wrongly called done, {} touched, {} attempts",
            trials.iter().filter(|it| it.0).count(),
            trials.len(),
            trials.iter().filter(|it| it.1 && !it.0).count(),
            trials.iter().filter(|it| it.2 > 0).count(),
            trials.iter().map(|it| it.2).sum::<usize>(),
        );
        if tip != Sharp {
            bad += trials.len();
            mended += trials.iter().filter(|it| it.0).count();
        }
    }
    vec![("90% of bad tips sharp again", nine_in_ten(mended, bad))]
}
