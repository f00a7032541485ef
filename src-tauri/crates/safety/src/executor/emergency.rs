//! Stop, Withdraw, and the way back from an open loop.
//!
//! A halt and a withdrawal go to the instrument first and into the journal afterwards, because
//! nothing may delay or block them: no rule, no model and no full disk.

use api::Event;
use record::{Body, Outcome, RunId};
use spm::{Action, Feedback, Readings, Seconds, State};

use super::readback::Z_TOLERANCE;
use super::{Executor, Hands, Pass};
use crate::bench::{Gap, LEAST_RESISTANCE, saturated};
use crate::recovery::{left_open, taken_back};
use crate::{Error, Order};

const POLL: Seconds = Seconds(0.05);
const POLLS_UNTIL_STILL: u32 = 40;

impl Executor {
    /// Ends the run and all motion, and returns what was read back.
    pub async fn stop(&self) -> Result<String, Error> {
        self.station.controls.raise(Order::Stop);
        let halted = self.instrument().halt().await;
        let run = self.doing().run;
        let mut hands = self.hands.lock().await;
        let stopped = async {
            let state = self.until_still(&mut hands).await?;
            if state.busy {
                halted?;
                return Err(Error::Unconfirmed("the instrument is still busy".into()));
            }
            // A loop that the operator opened on the panel is theirs to close.
            let ours = hands.opened_from.is_some()
                || left_open(&self.station.journal, &self.station.address);
            if state.readings.feedback == Feedback::Off && ours {
                self.secure(&mut hands, run, false).await?;
            }
            Ok(format!("Stopped, and read back: {}.", self.look(&mut hands).await?.0.settings()))
        };
        stopped.await.map_err(|error| self.alarm(run, &format!("Stop is unconfirmed: {error}")))
    }

    /// Stops, retracts the tip, and returns what was read back.
    pub async fn withdraw(&self) -> Result<String, Error> {
        self.station.controls.raise(Order::Withdraw);
        let (halted, retracted) =
            tokio::join!(self.instrument().halt(), self.instrument().withdraw());
        if let Err(error) = halted.and(retracted) {
            tracing::warn!(%error, "the first try at withdrawing failed");
        }
        let run = self.doing().run;
        self.retract(&mut *self.hands.lock().await, run).await
    }

    /// After a stop or a failure: closes a loop that is open, or else withdraws. Says what it did.
    pub(super) async fn secure(
        &self,
        hands: &mut Hands,
        run: Option<RunId>,
        in_doubt: bool,
    ) -> Result<Option<String>, Error> {
        if self.station.controls.order() == Order::Withdraw {
            return self.retract(hands, run).await.map(Some);
        }
        let believed_regulated = hands.bench.is_some_and(|bench| bench.gap == Gap::Regulated);
        let state = match self.until_still(hands).await {
            Ok(state) => state,
            Err(error) if believed_regulated => {
                return Err(self.alarm(run, &format!("The instrument cannot be read: {error}")));
            }
            Err(_) => return self.retract(hands, run).await.map(Some),
        };
        let Readings { current, feedback, .. } = state.readings;
        let too_close =
            state.readings.resistance().is_some_and(|ohms| ohms < LEAST_RESISTANCE * 0.99);
        let saturated = saturated(current, self.station.rulebook.preamp_range());
        let opened_on_the_panel = believed_regulated && hands.opened_from.is_none();
        match feedback {
            Feedback::Withdrawn => Ok(None),
            Feedback::Off if opened_on_the_panel && !saturated && !in_doubt => Ok(None),
            Feedback::On if !too_close && !saturated && !state.busy => Ok(None),
            Feedback::Off if !in_doubt && self.close_loop(hands, run).await.is_some() => Ok(Some(
                "The earlier bias was verified, Z is no lower than it was, and the loop is closed again.".into(),
            )),
            Feedback::On | Feedback::Off => self.retract(hands, run).await.map(Some),
        }
    }

    /// `None` if the gate or the instrument will not have it.
    async fn close_loop(&self, hands: &mut Hands, run: Option<RunId>) -> Option<()> {
        let earlier = hands.opened_from?;
        let (State { readings: now, .. }, bench) = self.look(hands).await.ok()?;
        // The sample may have drifted closer, so only the loop takes the tip towards it.
        let z = (earlier.z - now.z > Z_TOLERANCE).then_some(Action::Z(earlier.z));
        let bias = (!now.bias.about(earlier.bias)).then_some(Action::Bias(earlier.bias));
        // A stop never raises the setpoint.
        let setpoint =
            (earlier.setpoint < now.setpoint).then_some(Action::Setpoint(earlier.setpoint));
        let writes = [z, bias, setpoint, Some(Action::FeedbackOn)];
        let writes: Vec<Action> = writes.into_iter().flatten().collect();

        let mut temporaries = hands.undo.clone();
        taken_back(&mut temporaries, Action::FeedbackOn);
        let gate = self.gate_of_the_run().ok()?;
        let plan = gate.plan_return(&writes, bench, temporaries).ok()?;
        // Nobody is asked during a stop, so a rule that wants approval leaves only withdrawing.
        plan.approvals().next().is_none().then_some(())?;
        Pass::new(self, hands, run, Order::Withdraw, &gate).through(&plan).await.ok()
    }

    /// Switches off a lock-in that was on for a step only. Unlike a bias or a setpoint, taking it
    /// back cannot bring the tip closer, so it need not wait for the operator.
    pub(super) async fn end_modulation(&self, hands: &mut Hands, run: RunId) -> Option<String> {
        let mut writes = hands.undo.clone();
        writes.retain(|back| matches!(back, Action::LockIn(_)));
        let ends_off = matches!(writes.last(), Some(Action::LockIn(back)) if !back.on);
        (ends_off && !hands.undo.contains(&Action::FeedbackOn)).then_some(())?;
        let gate = self.gate_of_the_run().ok()?;
        let bench = self.look(hands).await.ok()?.1;
        let plan = gate.plan_return(&writes, bench, hands.undo.clone()).ok()?;
        Pass::new(self, hands, Some(run), Order::Withdraw, &gate).through(&plan).await.ok()?;
        Some("The lock-in is off again.".into())
    }

    /// Withdraws unless that is already so. It may not be even just after a withdrawal, when a
    /// sweep's end or a write in flight has closed the loop again. After a SafeTip trip Z is at the
    /// top already, but only a withdrawal keeps the controller from recovering by itself.
    async fn retract(&self, hands: &mut Hands, run: Option<RunId>) -> Result<String, Error> {
        let withdrawn =
            |state: &State| state.readings.feedback == Feedback::Withdrawn && !state.busy;
        let mut state = self.until_still(hands).await;
        let mut sent = Ok(());
        if !state.as_ref().is_ok_and(withdrawn) || self.doing().safe_tip_tripped {
            (_, sent) = tokio::join!(self.instrument().halt(), self.instrument().withdraw());
            state = self.until_still(hands).await;
        }
        let is_proved = state.is_err() && self.instrument().proves_withdrawn().await;
        let (outcome, detail) = match (&state, sent) {
            _ if is_proved => (Outcome::Confirmed, String::new()),
            (Ok(state), _) if withdrawn(state) => (Outcome::Confirmed, String::new()),
            (_, Err(error)) => (Outcome::Unconfirmed, error.to_string()),
            (Ok(state), Ok(())) => {
                (Outcome::Mismatched, format!("feedback is {}", state.readings.feedback))
            }
            (Err(error), Ok(())) => (Outcome::Unconfirmed, error.to_string()),
        };
        let alarm =
            format!("Withdrawal is unconfirmed: {detail}. Withdraw on the instrument's own panel");
        let (action, read_back) = (Action::Withdraw, state.ok().map(|state| state.settings()));
        if !std::mem::replace(&mut hands.withdrawal_recorded, outcome == Outcome::Confirmed) {
            self.record_after_the_fact(
                run,
                Body::Outcome { action, outcome, detail, read_back, file: None },
            );
        }
        if outcome != Outcome::Confirmed {
            return Err(self.alarm(run, &alarm));
        }
        taken_back(&mut hands.undo, Action::Withdraw);
        Ok("The tip is withdrawn, and that was read back.".into())
    }

    /// The state once nothing is moving, or after a short while if something still is.
    async fn until_still(&self, hands: &mut Hands) -> Result<State, Error> {
        for _ in 1..POLLS_UNTIL_STILL {
            match self.look(hands).await?.0 {
                state if state.busy => self.station.clock.sleep(POLL).await,
                state => return Ok(state),
            }
        }
        Ok(self.look(hands).await?.0)
    }

    fn alarm(&self, run: Option<RunId>, text: &str) -> Error {
        let text = text.trim_end_matches('.').to_owned() + ".";
        self.emit(Event::Alarm(text.clone()));
        self.notice(run, &text);
        Error::Unconfirmed(text)
    }
}
