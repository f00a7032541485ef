//! A rule in plain words, for the operator who has to confirm it.

use spm::ActionKind;

use crate::step::joined;
use crate::{Bound, Comparison, Condition, Need, Pace, Response, Rule, Signal};

impl Rule {
    pub fn meaning(&self) -> String {
        match self {
            Self::Limit { bound, when } => {
                let reach = match bound.signal {
                    Signal::Bias if when.is_none() => " This binds sweeps and pulses too.",
                    _ => "",
                };
                format!("Keep {}{}.{reach}", bound_words(bound, ""), while_words(when))
            }
            Self::Wrap { around, setpoint, when } => format!(
                "Before {}{}, lower the setpoint to {setpoint} and let Z settle. \
                 Afterwards bring the setpoint back.",
                noun(*around),
                while_words(when),
            ),
            Self::Pace(Pace::Step(step)) => format!("Change the bias in steps of at most {step}."),
            Self::Pace(Pace::Rate(rate)) => format!("Ramp the bias no faster than {rate}."),
            Self::Require { need: Need::Approval, before } => {
                format!("Ask the operator before {}. A blanket yes is not enough.", noun(*before))
            }
            Self::Require { need: Need::Withdrawn, before } => {
                format!("Refuse {} unless the tip is withdrawn.", noun(*before))
            }
            Self::Forbid { kind, region: None } => format!("Refuse {}.", noun(*kind)),
            Self::Forbid { kind, region: Some(region) } => {
                format!("Refuse {} that comes within {region}.", noun(*kind))
            }
            Self::Budget { kind, most } => {
                format!("Allow {} at most {most} times in one run.", noun(*kind))
            }
            Self::Watch { trigger, response, except } => {
                let response = response.words();
                let nouns: Vec<&str> = except.iter().copied().map(noun).collect();
                let lead = if nouns.is_empty() { "" } else { ", except during " };
                let trigger = bound_words(trigger, " is");
                format!("If {trigger}, {response}{lead}{}.", joined(&nouns, " or "))
            }
            Self::DeviceLimit(bound) => format!(
                "Set {} only. This binds what is set, and not what is read.",
                bound.words("")
            ),
            Self::DeviceWatch { trigger, response } => format!(
                "If {}, {}. While that reading is unknown, raise an alarm and refuse all work with the tip.",
                trigger.words("reads "),
                response.words()
            ),
            Self::Note(text) => format!("A reminder that nothing enforces: {text}"),
        }
    }
}

impl Response {
    fn words(self) -> &'static str {
        match self {
            Self::Alert => "raise an alarm",
            Self::Stop => "stop and raise an alarm",
            Self::Withdraw => "withdraw the tip and raise an alarm",
        }
    }
}

impl Comparison {
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::AtMost => "at or below",
            Self::Below => "below",
            Self::AtLeast => "at or above",
            Self::Above => "above",
        }
    }
}

fn while_words(when: &Option<Condition>) -> String {
    match when {
        None => String::new(),
        Some(Condition::FeedbackOn) => " while feedback is on".into(),
        Some(Condition::FeedbackOff) => " while feedback is off".into(),
        Some(Condition::Bound(bound)) => format!(" while {}", bound_words(bound, " is")),
    }
}

fn bound_words(bound: &Bound, verb: &str) -> String {
    let signal = match bound.signal {
        Signal::Bias => "the bias",
        Signal::Setpoint => "the setpoint",
        Signal::Resistance => "the junction resistance",
        Signal::Size => "the frame size",
        Signal::Speed => "the scan speed",
        Signal::Pulse => "a pulse's voltage",
        Signal::Poke => "a poke's depth",
        Signal::Current => "the measured current",
        Signal::Z => "Z",
    };
    let comparison = bound.comparison.words();
    let sign = match (bound.signal.can_be_negative(), bound.magnitude) {
        (true, true) => " in magnitude",
        (true, false) => " counting its sign",
        (false, _) => "",
    };
    format!("{signal}{verb} {comparison} {}{sign}", bound.quantity())
}

fn noun(kind: ActionKind) -> &'static str {
    match kind {
        ActionKind::Bias => "a bias change",
        ActionKind::Setpoint => "a setpoint change",
        ActionKind::Frame => "a frame change",
        ActionKind::FeedbackOn => "closing the feedback loop",
        ActionKind::FeedbackOff => "opening the feedback loop",
        ActionKind::Z => "a Z move",
        ActionKind::Move => "a tip move",
        ActionKind::Scan => "a scan",
        ActionKind::Spectrum => "a spectrum",
        ActionKind::Pulse => "a pulse",
        ActionKind::Poke => "a poke",
        ActionKind::Coarse => "a coarse move",
        ActionKind::Approach => "an approach",
        ActionKind::Withdraw => "a withdrawal",
        ActionKind::LockIn => "a lock-in change",
        ActionKind::Channels => "a change of channels",
        ActionKind::Gain => "a gain change",
        ActionKind::SafeTip => "a SafeTip change",
        ActionKind::Height => "work at constant height",
        ActionKind::ZSpectrum => "a Z spectrum",
    }
}
