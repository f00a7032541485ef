//! The measurement steps that stand for several writes.

use script::{Change, Placing, Script, Step as Said};
use spm::{Action, Amps, Gains, LockInChange, Meters, MetersPerSecond, SafeTipChange};

use super::{Expanded, Expansion};
use crate::Refusal;
use crate::bench::Gap;
use crate::gate::measuring::{NO_GAINS, NO_LOCK_IN, NO_SAFE_TIP, can_trip};

/// Which gains crash a tip depends on the microscope, so only the present ones are known to work.
const UNASKED_GAIN_FACTORS: std::ops::Range<f64> = 0.0499..5.001;
const CONSTANT_HEIGHT: &str = "constant height";
const INSIDE_THE_FRAME: &str = "protection: the height is taken inside the frame";

impl Expansion<'_> {
    /// Moves at the present settings, which are taken to be the ones fit for travel.
    pub(super) fn spectrum(&mut self, sweep: Action, placing: Placing) -> Expanded {
        placing.at.map_or(Ok(()), |point| self.asked(Action::Move(point)))?;
        let Some((bias, setpoint)) = placing.stabilize else { return self.asked(sweep) };
        self.regulated("stabilize")?;
        let mut back = [Action::Bias(self.bench.bias), Action::Setpoint(self.bench.setpoint)];
        if self.bench.setpoint < setpoint {
            back.reverse();
        }
        let [first, last] = back;
        self.temporarily(last, |this| {
            this.temporarily(first, |this| {
                this.retracting_first(Change::To(bias.into()), Change::To(setpoint.into()))?;
                this.asked(sweep)?;
                this.asked(first)
            })?;
            this.asked(last)
        })
    }

    pub(super) fn gain(&mut self, p: Option<Meters>, i: Option<MetersPerSecond>) -> Expanded {
        let present = self.bench.tuning.gains.ok_or_else(|| Refusal::of("gain", NO_GAINS))?;
        let gains = Gains { p: p.unwrap_or(present.p), i: i.unwrap_or(present.i) };
        let start = self.plan.start.tuning.gains.unwrap_or(present);
        if ![gains.p / start.p, gains.i / start.i]
            .iter()
            .all(|it| UNASKED_GAIN_FACTORS.contains(it))
        {
            let reason =
                format!("the gains are {start} now, and a loop far from that may ring or lag");
            self.plan.approvals.insert(reason);
        }
        self.asked(Action::Gains(gains))
    }

    pub(super) fn with_lock_in(&mut self, change: LockInChange, body: &Script) -> Expanded {
        let present = self.bench.tuning.lock_in.ok_or_else(|| Refusal::of("lockin", NO_LOCK_IN))?;
        let back = Action::LockIn(present.undoing(change));
        self.temporarily(back, |this| {
            this.asked(Action::LockIn(change))?;
            this.script(body)?;
            this.asked(back)
        })
    }

    /// A change of SafeTip that the script asks for in so many words.
    pub(super) fn safe_tip(&mut self, change: SafeTipChange) -> Expanded {
        let present = self.bench.safe_tip.ok_or_else(|| Refusal::of("safetip", NO_SAFE_TIP))?;
        let wanted = present.changed(change);
        if wanted.armed {
            self.fit_to_guard("safetip on", wanted.threshold)?;
        }
        self.plan.loosens_safe_tip |= wanted.is_looser_than(&present);
        self.asked(Action::SafeTip(change))
    }

    /// A guard tightens SafeTip for the length of the body, and never loosens it.
    pub(super) fn with_height(
        &mut self,
        lift: Meters,
        guard: Option<Amps>,
        body: &Script,
    ) -> Expanded {
        self.regulated("with height")?;
        if let Some(tip_lift) = self.bench.stored.tip_lift.filter(|it| it.0 != 0.0) {
            let fact = format!(
                "the Z controller's TipLift would add {tip_lift:.3}; set it to zero on the panel"
            );
            return Err(Refusal::of("with height", fact));
        }
        let frame = self.bench.scan.frame;
        if scans(body) && !self.bench.tip.is_inside(frame) {
            self.caused(Action::Move(frame.center), Some(INSIDE_THE_FRAME))?;
        }
        let present = self.bench.safe_tip.ok_or_else(|| Refusal::of("with height", NO_SAFE_TIP))?;
        let Some(threshold) = guard.filter(|&guard| !present.armed || guard < present.threshold)
        else {
            return self.at_height(lift, body);
        };
        self.fit_to_guard("guard", threshold)?;
        let arm = SafeTipChange { armed: true, threshold: Some(threshold) };
        let back = SafeTipChange { armed: present.armed, threshold: Some(present.threshold) };
        self.temporarily(Action::SafeTip(back), |this| {
            this.write(Action::SafeTip(arm), Some(CONSTANT_HEIGHT))?;
            this.at_height(lift, body)?;
            this.write(Action::SafeTip(back), Some(CONSTANT_HEIGHT))
        })
    }

    fn at_height(&mut self, lift: Meters, body: &Script) -> Expanded {
        self.write(Action::FeedbackOff, Some(CONSTANT_HEIGHT))?;
        self.write(Action::Height(lift), None)?;
        self.script(body)?;
        if self.bench.is_held() {
            self.write(Action::FeedbackOn, Some(CONSTANT_HEIGHT))?;
        }
        Ok(())
    }

    fn fit_to_guard(&self, step: &str, threshold: Amps) -> Expanded {
        let (flowing, range) = (self.bench.current(), self.gate.preamp_range);
        if threshold <= flowing || threshold.about(flowing) {
            Err(Refusal::of(step, format!("{threshold} would trip at once, as {flowing:.3} flows")))
        } else if !can_trip(threshold, range) {
            let fact =
                format!("{threshold} could never trip, as the preamplifier clips at {range}");
            Err(Refusal::of(step, fact))
        } else {
            Ok(())
        }
    }

    fn regulated(&self, step: &str) -> Expanded {
        match self.bench.gap {
            Gap::Regulated => Ok(()),
            _ => Err(Refusal::of(step, "it needs feedback on")),
        }
    }
}

fn scans(script: &Script) -> bool {
    script.0.iter().any(|step| *step == Said::Do(Action::Scan) || step.body().is_some_and(scans))
}
