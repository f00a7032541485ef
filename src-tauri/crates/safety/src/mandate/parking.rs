//! The end of a mandate: the tip is left as agreed, and the operator hears of any trouble.

use record::{FindingKind, Parking, Status};
use script::{Change, Script, Setting, Step};
use spm::{Action, Amps, Direction, Feedback, Seconds, Volts};

use super::sentry::Danger;
use super::{Footing, Mandate};
use crate::executor::Executed;
use crate::{Error, Purpose, Report};

const LINK_PATIENCE: Seconds = Seconds(60.0);
const WITHDRAWALS: u32 = 3;
const RETREAT: Action = Action::Coarse { direction: Direction::ZPlus, steps: 10 };

pub fn script(bias: Volts, setpoint: Amps) -> Script {
    Script(vec![
        Step::Set(Setting::Bias, Change::To(bias.into())),
        Step::Set(Setting::Setpoint, Change::To(setpoint.into())),
    ])
}

impl Mandate<'_> {
    /// After a stop, or a hand on the panel, the instrument is the operator's and is not parked.
    pub async fn conclude(self, mut ending: Report) -> Report {
        let danger = self.course.lock().danger;
        let parked = match (danger, self.parking) {
            (Some(danger), _) => {
                ending = Report::new(Status::Failed, danger);
                Some(self.escape(danger).await)
            }
            (None, Some(parking)) if !self.is_called_off() && ending.status != Status::Stopped => {
                Some(self.park(parking).await)
            }
            // The run has been stopped, and a stop leaves no write but a withdrawal.
            (None, Some(_)) if self.executor.station.controls.is_deserted() => {
                Some(self.withdraw().await)
            }
            (None, _) => None,
        };
        let mut lines = Vec::from_iter((!ending.text.is_empty()).then_some(ending.text));
        match parked {
            Some(Ok(words)) => {
                if let Err(error) = self.record(FindingKind::Parking, words.clone(), &[]) {
                    tracing::error!(%error, "the parking could not be recorded");
                }
                lines.push(words);
            }
            Some(Err(error)) => {
                ending.status = Status::Failed;
                lines.push(format!("The tip is not parked. {error}"));
            }
            None => lines.push(match self.executor.instrument().state().await {
                Ok(state) => format!("Now {}.", state.settings()),
                Err(_) => "The instrument's state is unknown.".into(),
            }),
        }
        if ending.status != Status::Done && (self.is_unattended() || danger.is_some()) {
            self.alert(format!("Run {} ended early. {}", self.run, lines.join(" ")));
        }
        Report::new(ending.status, lines.join("\n"))
    }

    /// A tip that cannot be left tunnelling as agreed is withdrawn.
    async fn park(&self, parking: Parking) -> Result<String, Error> {
        if let Parking::Tunnelling { bias, setpoint } = parking
            && let Ok(state) = self.steady_state(LINK_PATIENCE).await
            && state.readings.feedback == Feedback::On
            && let Ok(Executed { report, .. }) =
                self.carry_out(&script(bias, setpoint), Footing::Parking).await
            && matches!(report.status, Status::Done | Status::Stopped)
        {
            return match report.status {
                Status::Done => Ok(format!("Parked {parking}, and that was read back.")),
                _ => Err(Error::Unconfirmed(report.text)),
            };
        }
        self.withdraw().await
    }

    async fn withdraw(&self) -> Result<String, Error> {
        for _ in 1..WITHDRAWALS {
            if let Ok(words) = self.withdraw_once().await {
                return Ok(format!("Parked. {words}"));
            }
            self.executor.station.clock.sleep(LINK_PATIENCE).await;
        }
        Ok(format!("Parked. {}", self.withdraw_once().await?))
    }

    pub(super) async fn withdraw_once(&self) -> Result<String, Error> {
        self.executor.station.controls.announce_own_withdrawal();
        self.executor.withdraw().await
    }

    /// At the retracted limit a withdrawal gains nothing, so the motor steps back if it may.
    async fn escape(&self, danger: Danger) -> Result<String, Error> {
        let words = self.withdraw().await?;
        if danger != Danger::ZRetracted {
            return Ok(words);
        }
        let retreat = Script(vec![Step::Do(RETREAT)]);
        let bench = self.executor.bench().await?;
        self.course.lock().expected = vec![bench];
        if !self.is_unattended()
            || self.check(&retreat).is_err()
            || !self.executor.station.controls.lift_own_orders()
        {
            return Ok(format!(
                "{words} That gains little there: step back with the coarse motor."
            ));
        }
        let retreated = self.carry_out(&retreat, Footing::Bounds(Purpose::Work)).await?;
        Ok(format!("{words} {}", retreated.report.text))
    }
}
