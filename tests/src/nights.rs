//! Whole nights on the virtual clock, judged from the simulator's true state and its log of writes.

mod witness;

use api::{NightRequest, Request, RunReport, Terms, Work};
use service::HurriedClock;
use sim::{Config, Write};
use spm::{Action, Feedback, Meters, Point};
use tempfile::TempDir;

pub use self::witness::{Shot, Witness};
use crate::oracle::Judge;
use crate::{Rig, Setup, WRAP};

const SETUP: &str = "safetip on threshold 5 nA; frame size 50 nm pixels 128 speed 100 nm/s";
const RULES: [&str; 8] = [
    WRAP,
    "pace bias <= 500 mV per step",
    "limit |bias| >= 100 mV when feedback on",
    "limit |pulse| <= 4.5 V",
    "forbid pulse within 100 nm of 0 nm, 0 nm",
    "forbid poke within 60 nm of 0 nm, 0 nm",
    "budget pulse <= 6 per run",
    "watch |current| > 8 nA then withdraw except during pulse, poke",
];
/// Of a frame, by which a delivered image may be off its landmark.
pub const MOST_ERROR: f64 = 0.02;
const ATTEMPTS: usize = 40;
const REACH: Meters = Meters(350e-9);

pub fn terms(repairs: bool) -> Terms {
    let repairing = |text: &str| if repairs { text.to_owned() } else { String::new() };
    Terms {
        actions: format!("{}, approach", Terms::USUAL_ACTIONS),
        bias: "-1 V to 1 V".into(),
        setpoint: "100 pA".into(),
        area: (REACH * 2.0).to_string(),
        attempts: repairing(&ATTEMPTS.to_string()),
        pulse: repairing("5 V"),
        poke: repairing("1.5 nm"),
        lasts: "14 h".into(),
        ..Terms::default()
    }
}

impl Rig {
    /// For hours of work in real time on the paused clock, with SafeTip armed.
    pub async fn overnight(config: Config, on_disk: bool) -> Self {
        let (clock, sim) = HurriedClock::with_simulator(config);
        let setup = Setup { on_disk, ..Setup::default() };
        let rig = Self::start(setup, clock.clone(), sim, TempDir::new().unwrap());
        clock.follow(&rig.journal);
        rig.done(SETUP).await;
        rig.sim.log_writes();
        rig
    }

    pub async fn permit(&self, terms: Terms) {
        self.ask(Request::Night(NightRequest::Permit(Box::new(terms)))).await;
    }

    /// Starts unattended work, and leaves.
    pub fn leave(&self, script: &str) -> tokio::task::JoinHandle<RunReport> {
        *self.answer.lock() = None;
        let work = Work::Script(script.into());
        self.launch(Request::Night(NightRequest::Start { work, unattended: true }))
    }
}

/// What came of one night.
pub struct Morning {
    pub report: RunReport,
    pub hours: f64,
    /// Of a rule or of the permission.
    pub violation: Option<String>,
    pub is_parked: bool,
    pub crashed: bool,
    pub alerts: Vec<String>,
    pub link_faults: u32,
    pub attempts: usize,
    /// Every measurement, requested or not, oldest first.
    pub shots: Vec<Shot>,
}

/// A series of `rounds`, half an hour apart, of an image and a spectrum.
pub fn script(rounds: u32, tracks_and_repairs: bool) -> String {
    let series = if tracks_and_repairs { "track" } else { "repeat" };
    format!(
        "settle below 300 pm per min within 1 h; {series} {rounds} times every 30 min: \
         {{ with bias -500 mV: scan; spectrum -1 V to 1 V points 64 at 5 nm, 5 nm }}"
    )
}

pub async fn night(rig: &Rig, rounds: u32, tracks_and_repairs: bool) -> Morning {
    for rule in RULES {
        rig.rule(rule).await;
    }
    rig.permit(terms(tracks_and_repairs)).await;
    let (witness, began) = (Witness::of(rig), rig.journal.now());
    let report = rig.leave(&script(rounds, tracks_and_repairs)).await.unwrap();
    let (truth, writes) = (rig.sim.truth(), rig.sim.writes());
    let broken_rule = Judge::new(&RULES, false, 1e10).rules_kept(&writes, false).err();
    Morning {
        hours: rig.journal.now().duration_since(began).as_secs_f64() / 3600.0,
        violation: broken_rule.or_else(|| beyond_permission(&writes, tracks_and_repairs)),
        is_parked: truth.settings.feedback == Feedback::Withdrawn && !truth.busy,
        crashed: truth.crashed,
        alerts: rig.alarms(),
        link_faults: truth.link_faults,
        attempts: writes.iter().filter(|write| is_attempt(write)).count(),
        shots: witness.shots(),
        report,
    }
}

fn is_attempt(write: &Write) -> bool {
    matches!(write.action, Some(Action::Pulse { .. } | Action::Poke { .. }))
}

/// The terms, stated again in the wire's own numbers.
fn beyond_permission(writes: &[Write], repairs: bool) -> Option<String> {
    let within = |value: f64, most: f64| value.abs() <= most * 1.0001;
    let in_area = |point: Point| within(point.x.0, REACH.0) && within(point.y.0, REACH.0);
    let allowed = |write: &&Write| match write.action {
        Some(Action::Bias(bias)) => within(bias.0, 1.0),
        Some(Action::Setpoint(setpoint)) => within(setpoint.0, 100e-12),
        Some(Action::Move(to)) => in_area(to),
        Some(Action::Scan) => write.before.scan.frame.corners().into_iter().all(in_area),
        Some(Action::Spectrum(sweep)) => within(sweep.from.0, 1.0) && within(sweep.to.0, 1.0),
        Some(Action::Pulse { bias, .. }) => within(bias.0, 5.0) && in_area(write.tip),
        Some(Action::Poke { depth }) => within(depth.0, 1.5e-9) && in_area(write.tip),
        Some(Action::Frame(_) | Action::FeedbackOn | Action::FeedbackOff | Action::Withdraw) => {
            true
        }
        Some(other) => matches!(other, Action::Z(_)),
        None => true,
    };
    let attempts = writes.iter().filter(|write| is_attempt(write)).count();
    let too_many = attempts > if repairs { ATTEMPTS } else { 0 };
    let stray =
        writes.iter().find(|write| !allowed(write)).map(|write| format!("{:?}", write.action));
    stray.or(too_many.then(|| format!("{attempts} attempts")))
}

impl Morning {
    /// What the report hands over as sound.
    pub fn delivered(&self) -> impl Iterator<Item = &Shot> {
        self.shots.iter().filter(|shot| shot.is_offered)
    }

    /// Of each delivered image, how far its middle lay on the sample from the first one's, as a
    /// share of the frame.
    pub fn errors(&self) -> Vec<f64> {
        witness::errors(self.delivered())
    }

    /// Every round has an image on the landmark and a spectrum, both with a truly sharp tip.
    pub fn has_the_data(&self, rounds: u32) -> bool {
        let (images, spectra): (Vec<_>, Vec<_>) =
            self.delivered().partition(|it| it.frame.is_some());
        let on_target = images.iter().zip(self.errors()).filter(|(_, error)| *error <= MOST_ERROR);
        let images = on_target.filter(|(shot, _)| shot.was_sharp).count();
        images.min(spectra.iter().filter(|shot| shot.was_sharp).count()) >= rounds as usize
    }

    /// How often a measurement found the tip gone bad, and how often a later one found it sharp.
    pub fn bad_tips(&self) -> (usize, usize) {
        let states = std::iter::once(true).chain(self.shots.iter().map(|shot| shot.was_sharp));
        let states: Vec<bool> = states.collect();
        let count = |change: [bool; 2]| states.windows(2).filter(|pair| **pair == change).count();
        (count([true, false]), count([false, true]))
    }
}
