//! Runs plans: journal first, then the write, then the read-back.

mod devices;
mod emergency;
mod files;
mod header;
mod incident;
mod pass;
mod readback;
mod report;
mod safe_tip;
mod write;

use std::sync::Arc;

use api::Event;
use journal::Journal;
use record::{Body, RuleId, RunId, Status, Subject};
use script::{Rule, Script};
use spm::device::Devices;
use spm::{ActionKind, Clock, Instrument, Readings, State};

use self::pass::{Abort, Pass};
pub(crate) use self::readback::{change, takeover};
pub use self::report::Report;
use crate::bench::{Bench, Gap};
use crate::gate::Spent;
use crate::{Controls, Error, Events, Gate, Order, Plan, Rulebook};

/// What an executor works with.
#[derive(Clone)]
pub struct Station {
    pub instrument: Arc<dyn Instrument>,
    pub devices: Arc<dyn Devices>,
    /// Names the instrument in the journal.
    pub address: String,
    pub clock: Arc<dyn Clock>,
    pub journal: Journal,
    pub rulebook: Rulebook,
    pub controls: Controls,
    pub events: Events,
}

/// What a plan's pulses and pokes are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Whatever the script's author had in mind. A change of the tip is an incident.
    Work,
    /// To change the tip, as the approved outline showed.
    Repair,
    /// The same where no outline showed them, so that its approval does not cover them.
    UnforeseenRepair,
}

pub(crate) struct Executed {
    pub report: Report,
    /// By a repair. Any other change is an incident in the journal.
    pub has_changed_the_tip: bool,
}

impl From<Report> for Executed {
    fn from(report: Report) -> Self {
        Self { report, has_changed_the_tip: false }
    }
}

pub struct Executor {
    pub(crate) station: Station,
    /// Held for the length of a plan, so that only one thing at a time drives the tip.
    hands: tokio::sync::Mutex<Hands>,
    doing: parking_lot::Mutex<Doing>,
}

/// What is carried from one step, and one plan, to the next.
#[derive(Default)]
struct Hands {
    bench: Option<Bench>,
    /// The readings just before a write of ours opened the loop: where a stop returns to.
    opened_from: Option<Readings>,
    /// Takes back the temporary values that may be in force.
    undo: Vec<spm::Action>,
    /// Both the run and whoever ordered a withdrawal confirm it; the journal needs it once.
    withdrawal_recorded: bool,
    files: files::Files,
}

/// What the watchdog needs to know of the present run.
#[derive(Clone, Default)]
pub(crate) struct Doing {
    pub run: Option<RunId>,
    pub action: Option<ActionKind>,
    pub suspended: Vec<RuleId>,
    pub spent: Spent,
    safe_tip_tripped: bool,
    /// The rules that fit what was declared, until they are proposed.
    fitting: Vec<(Subject, Rule)>,
}

impl Executor {
    pub fn new(station: Station) -> Self {
        Self { station, hands: tokio::sync::Mutex::default(), doing: parking_lot::Mutex::default() }
    }

    pub fn instrument(&self) -> &dyn Instrument {
        &*self.station.instrument
    }

    pub fn journal(&self) -> &Journal {
        &self.station.journal
    }

    pub fn address(&self) -> &str {
        &self.station.address
    }

    pub fn is_executing(&self) -> bool {
        self.doing.lock().action.is_some()
    }

    /// Budgets count from here, and a suspension lasts until the guard is dropped.
    pub fn begin_run(&self, run: RunId) -> impl Drop {
        struct Guard<'a>(&'a parking_lot::Mutex<Doing>);
        impl Drop for Guard<'_> {
            fn drop(&mut self) {
                let mut doing = self.0.lock();
                // A stop that closes the loop this run left open still draws on its budgets.
                *doing = Doing { spent: std::mem::take(&mut doing.spent), ..Doing::default() };
            }
        }
        *self.doing.lock() = Doing { run: Some(run), ..Doing::default() };
        Guard(&self.doing)
    }

    /// Reads the instrument for the record, and for a model or the operator to see.
    pub async fn read(&self, run: RunId) -> Result<(String, State), Error> {
        let state = self.instrument().state().await?;
        let text = report::reading(&state) + &self.device_readings();
        let reading = Body::Reading { text: text.clone(), settings: state.settings() };
        self.station.journal.append(Some(run), reading)?;
        Ok((text, state))
    }

    /// The rules that fit the samples and tips declared since this was last asked.
    pub fn take_fitting_rules(&self) -> Vec<(Subject, Rule)> {
        std::mem::take(&mut self.doing.lock().fitting)
    }

    pub(crate) fn doing(&self) -> Doing {
        self.doing.lock().clone()
    }

    pub(crate) fn suspend(&self, rules: &[RuleId]) {
        self.doing.lock().suspended = rules.to_vec();
    }

    /// The gate as it stands now, so that a rule added in mid-run binds the very next step.
    pub(crate) fn gate(&self, suspended: &[RuleId]) -> Result<Gate, Error> {
        let (identity, devices) =
            (self.instrument().identity(), self.station.devices.surroundings());
        // A rule that was lifted on the simulator alone still guards a live heater beside it.
        let simulated = identity.simulated && !devices.can_set_a_live_device();
        let gate = self
            .station
            .rulebook
            .gate(&spm::Identity { simulated, ..identity.clone() }, suspended)?;
        Ok(gate.among(devices, identity.simulated).with_unconfirmed(self.unconfirmed_range()?))
    }

    /// As [`Self::gate`], without the rules that the present run has set aside.
    pub(crate) fn gate_of_the_run(&self) -> Result<Gate, Error> {
        self.gate(&self.doing().suspended)
    }

    pub(crate) async fn bench(&self) -> Result<Bench, Error> {
        Ok(self.state_and_bench().await?.1)
    }

    pub(crate) async fn state_and_bench(&self) -> Result<(State, Bench), Error> {
        self.look(&mut *self.hands.lock().await).await
    }

    /// Plans with what the controller's modules have stored. A withdrawal inherits none of it,
    /// and must not wait for that read or fail with it.
    pub(crate) async fn plan(
        &self,
        gate: &Gate,
        script: &Script,
        mut bench: Bench,
    ) -> Result<Plan, Error> {
        let spent = self.spent_in_this_run();
        let plan = gate.plan(script, bench, &spent)?;
        if plan.kinds().all(|kind| kind == ActionKind::Withdraw) {
            return Ok(plan);
        }
        bench.stored = self.instrument().stored().await?;
        Ok(gate.plan(script, bench, &spent)?)
    }

    /// A dry run is outside any run, and starts with its budgets whole.
    pub(crate) fn spent_in_this_run(&self) -> Spent {
        let doing = self.doing();
        doing.run.map(|_| doing.spent).unwrap_or_default()
    }

    pub(crate) async fn execute(
        &self,
        run: RunId,
        plan: &Plan,
        planned_by: &Gate,
        purpose: Purpose,
    ) -> Executed {
        let mut hands = self.hands.lock().await;
        self.keep_confirmed_range(plan);
        let mut pass = Pass::new(self, &mut hands, Some(run), Order::Stop, planned_by);
        pass.is_repair = purpose != Purpose::Work;
        let ending = pass.through(plan).await;
        let Pass { mut lines, has_changed_the_tip, .. } = pass;
        let tripped = self.doing.lock().safe_tip_tripped;
        let ending = if tripped { Err(Abort::Ordered) } else { ending };
        let (status, why) = match &ending {
            _ if tripped => (Status::Failed, Some(safe_tip::TRIPPED.to_owned())),
            Ok(()) => (Status::Done, None),
            Err(Abort::Ordered) => (Status::Stopped, Some("Stopped.".to_owned())),
            Err(Abort::Yielded(change)) => {
                (Status::Stopped, Some(format!("{change} outside Tipwright, so the run yields.")))
            }
            Err(Abort::Refused(why)) => (Status::Refused, Some(why.clone())),
            Err(Abort::Failed(why) | Abort::InDoubt(why)) => (Status::Failed, Some(why.clone())),
        };
        if let Some(why) = why {
            self.notice(Some(run), &why);
            lines.say(why);
        }
        match ending {
            Ok(()) => hands.undo.clear(),
            Err(Abort::Yielded(_)) => hands.opened_from = None,
            Err(abort) => {
                let in_doubt = matches!(abort, Abort::InDoubt(_));
                let secured = self.secure(&mut hands, Some(run), in_doubt).await;
                if secured.is_ok() && !in_doubt {
                    lines.extend(self.end_modulation(&mut hands, run).await);
                }
                lines.extend(secured.unwrap_or_else(|error| Some(error.to_string())));
            }
        }
        let now = self.look(&mut hands).await.ok().map(|(state, _)| state.settings());
        Executed { report: lines.report(status, now, &hands.undo), has_changed_the_tip }
    }

    async fn look(&self, hands: &mut Hands) -> Result<(State, Bench), Error> {
        let state = self.instrument().state().await?;
        let bench = Bench::read(&state, hands.bench.as_ref());
        hands.opened_from = hands.opened_from.filter(|_| bench.is_held() || state.busy);
        hands.withdrawal_recorded &= bench.gap == Gap::Withdrawn;
        hands.bench = Some(bench);
        Ok((state, bench))
    }

    /// For what has already happened, and must not fail because the journal does.
    pub(crate) fn notice(&self, run: Option<RunId>, text: &str) {
        self.record_after_the_fact(run, Body::Notice { text: text.to_owned() });
    }

    fn record_after_the_fact(&self, run: Option<RunId>, body: Body) {
        if let Err(error) = self.station.journal.append(run, body) {
            tracing::error!(%error, "an entry could not be recorded");
        }
    }

    pub(crate) fn emit(&self, event: Event) {
        (self.station.events)(event);
    }
}
