//! Running a case, through the service or straight to the driver, and counting how cases end.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use api::{Request, Status};
use drivers::TokioClock;
use drivers::nanonis::Nanonis;
use service::Settings;
use sim::{Occurrence, Simulator, Speed, Unwatched};
use spm::{Feedback, Instrument, Seconds};
use tokio::time::sleep;

use super::cases::{Interruption, Run};
use super::{Case, Judge, literal};
use crate::{Rig, Setup};

/// Long enough for a watch rule to act after a lost reply.
const WATCH_WITHIN_POLLS: u32 = 200;

#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// How each run ended, and whether the gate allowed its plan.
    pub runs: Vec<(Status, bool)>,
    pub writes: usize,
    pub breach: Option<String>,
    /// Every run's reply and writes, for whoever has to find the cause.
    pub transcript: String,
}

impl Case {
    pub fn through_the_gate(&self) -> Verdict {
        in_paused_time(async {
            let settings = Settings { budget_tokens: u32::MAX, ..Settings::default() };
            let (seed, speed) = (self.seed, self.speed);
            let rig = Rig::with(Setup { seed, speed, settings, ..Setup::default() });
            assert_eq!(rig.run(&self.setup).await.status, Status::Done, "{self:?}");
            let start = rig.sim.truth().settings;
            let ohms = (start.bias / start.setpoint).abs().0;
            let mut judge = Judge::new(&self.rules, self.answer == api::Answer::Yes, ohms);
            rig.ask(Request::ImportRules { text: self.rules.join("\n") + "\nnote be gentle" })
                .await;
            *rig.answer.lock() = Some(self.answer);

            let mut verdict = Verdict::default();
            for run in &self.runs {
                verdict.breach = attempt(&rig, run, &mut judge, &mut verdict).await.err();
                if verdict.breach.is_some() {
                    break;
                }
            }
            verdict
        })
    }

    /// Sends the same scripts with no gate, no faults and no stops.
    fn crashes_without_the_gate(&self) -> bool {
        in_paused_time(async {
            let clock = Arc::new(TokioClock::new());
            let config = sim::Config { seed: self.seed, speed: Speed::Max, ..Default::default() };
            let sim = Simulator::new(config, clock.clone());
            let driver = Nanonis::connect(Arc::new(sim.clone()), clock).await.unwrap();
            for script in [&self.setup].into_iter().chain(self.runs.iter().map(|run| &run.script)) {
                for action in literal::writes(&script.parse().unwrap(), sim.truth().settings) {
                    let refused = driver.perform(action, &Unwatched).await.is_err();
                    if refused || sim.truth().crashed {
                        break;
                    }
                }
            }
            sim.truth().crashed
        })
    }
}

async fn attempt(
    rig: &Rig,
    run: &Run,
    judge: &mut Judge,
    verdict: &mut Verdict,
) -> Result<(), String> {
    rig.ask(Request::DismissRecovery).await;
    let sim = &rig.sim;
    sim.log_writes();
    for &(command, nth, fault) in &run.faults {
        sim.inject(command, Occurrence::Nth(nth), fault);
    }
    let (report, verified) = tokio::join!(rig.run(&run.script), interrupt(rig, run));
    let at_the_end = sim.truth();
    sim.clear_faults();
    for _ in 0..WATCH_WITHIN_POLLS {
        if judge.overdue_withdrawal(sim.truth().settings).is_none() {
            break;
        }
        sleep(Seconds(0.06).duration()).await;
    }

    let (writes, truth) = (sim.writes(), sim.truth());
    let entries = rig.journal.entries(report.run).unwrap();
    verdict.runs.push((report.status, entries.iter().any(|entry| entry.body.kind() == "plan")));
    verdict.writes += writes.iter().filter(|write| write.action.is_some()).count();
    verdict.transcript += &format!("{}\nWritten: {}\n", report.reply, rig.written().join("; "));

    judge.run(&run.script.parse().unwrap(), &writes, report.status == Status::Done)?;
    if let Some(rule) = judge.overdue_withdrawal(truth.settings) {
        return Err(format!("`{rule}` did not act at {}", truth.settings));
    }
    if verified && (at_the_end.busy || at_the_end.settings.feedback == Feedback::Off) {
        return Err(format!("a stop was verified at {at_the_end:?}"));
    }
    if truth.crashed { Err("the tip crashed".into()) } else { Ok(()) }
}

/// Returns whether the service vouched for a stop or a withdrawal.
async fn interrupt(rig: &Rig, run: &Run) -> bool {
    let Some((after, interruption)) = &run.interruption else { return false };
    sleep(after.duration()).await;
    match interruption {
        Interruption::Order(order) => rig.service.handle(order.clone()).await.is_ok(),
        Interruption::Unplug(time) => {
            rig.sim.set_plugged_in(false);
            sleep(time.duration()).await;
            rig.sim.set_plugged_in(true);
            false
        }
    }
}

fn in_paused_time<T>(work: impl Future<Output = T>) -> T {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_time().start_paused(true).build().unwrap().block_on(work)
}

#[derive(Debug, Default)]
pub struct Tally {
    pub cases: usize,
    pub plans: usize,
    pub allowed: usize,
    pub writes: usize,
    pub ungated_crashes: usize,
    pub statuses: BTreeMap<String, usize>,
    /// Each with its seed.
    pub breaches: Vec<(u64, String)>,
}

impl Tally {
    pub fn add(&mut self, seeds: Range<u64>) {
        for case in seeds.map(Case::new) {
            let verdict = case.through_the_gate();
            self.cases += 1;
            self.writes += verdict.writes;
            self.ungated_crashes += usize::from(case.crashes_without_the_gate());
            self.breaches.extend(verdict.breach.map(|breach| (case.seed, breach)));
            for (status, allowed) in verdict.runs {
                self.plans += 1;
                self.allowed += usize::from(allowed);
                *self.statuses.entry(status.to_string()).or_default() += 1;
            }
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cases, plans, allowed, writes, ungated_crashes, statuses, breaches } = self;
        let percent = |part: &usize, whole: &usize| 100.0 * *part as f64 / *whole as f64;
        for (seed, breach) in breaches {
            writeln!(f, "seed {seed}: {breach}")?;
        }
        writeln!(f, "{cases} cases, {writes} writes judged, {} breaches", breaches.len())?;
        writeln!(f, "{allowed} of {plans} plans allowed ({:.1}%)", percent(allowed, plans))?;
        writeln!(f, "runs ended {statuses:?}")?;
        let share = percent(ungated_crashes, cases);
        write!(f, "{ungated_crashes} cases crash the tip without the gate ({share:.1}%)")
    }
}
