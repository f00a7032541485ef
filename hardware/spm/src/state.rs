//! What an instrument reports about itself.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    Amps, Frame, Hertz, Meters, MetersPerSecond, Ohms, Point, Quantity, SafeTip, Seconds, Tuning,
    Volts,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Feedback {
    /// The loop regulates the current.
    On,
    /// The loop is open and Z is held near the surface.
    Off,
    /// The loop is open and Z is at the top of its range.
    Withdrawn,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScanSettings {
    pub frame: Frame,
    pub pixels: u32,
    pub lines: u32,
    pub speed: MetersPerSecond,
}

impl ScanSettings {
    /// Every line is traced forward and back.
    pub fn duration(&self) -> Seconds {
        self.frame.width / self.speed * (2.0 * f64::from(self.lines))
    }

    /// The same settings to within `f32` rounding.
    pub fn about(&self, other: &Self) -> bool {
        let (a, b) = (self.frame, other.frame);
        a.center.x.about(b.center.x)
            && a.center.y.about(b.center.y)
            && a.width.about(b.width)
            && a.height.about(b.height)
            && a.angle.about(b.angle)
            && self.speed.about(other.speed)
            && (self.pixels, self.lines) == (other.pixels, other.lines)
    }
}

/// The live values that are cheap enough to poll.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Readings {
    pub bias: Volts,
    pub setpoint: Amps,
    pub current: Amps,
    /// Greater is further from the sample.
    pub z: Meters,
    pub feedback: Feedback,
    pub tip: Point,
    /// `None` if the instrument has none.
    #[serde(default)]
    pub safe_tip: Option<SafeTip>,
    /// As [`Tuning::afm`].
    #[serde(default)]
    pub afm: bool,
}

impl Readings {
    /// The junction resistance that the loop regulates to, while it is closed.
    pub fn resistance(&self) -> Option<Ohms> {
        (self.feedback == Feedback::On && !self.afm).then(|| (self.bias / self.setpoint).abs())
    }

    /// The setpoint in the unit of what the loop regulates.
    pub fn regulated_to(&self) -> Quantity {
        in_its_unit(self.setpoint, self.afm)
    }

    pub fn has_tripped(&self) -> bool {
        self.safe_tip.is_some_and(|safe_tip| safe_tip.tripped)
    }
}

fn in_its_unit(setpoint: Amps, afm: bool) -> Quantity {
    if afm { Hertz(setpoint.0).into() } else { setpoint.into() }
}

/// All that the gate needs to know before a step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub readings: Readings,
    pub scan: ScanSettings,
    /// A scan, sweep or approach is under way, whoever started it.
    pub busy: bool,
    #[serde(default)]
    pub tuning: Tuning,
}

impl State {
    pub fn settings(&self) -> Settings {
        let Readings { bias, setpoint, feedback, .. } = self.readings;
        Settings { bias, setpoint, feedback, scan: self.scan, tuning: self.tuning }
    }
}

/// The part of the state that changes only when somebody changes it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub bias: Volts,
    pub setpoint: Amps,
    pub feedback: Feedback,
    pub scan: ScanSettings,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub tuning: Tuning,
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { bias, setpoint, feedback, scan, tuning } = self;
        let setpoint = in_its_unit(*setpoint, tuning.afm);
        write!(f, "{bias}, {setpoint}, {} frame, ", scan.frame.size())?;
        tuning.modulation().iter().try_for_each(|lock_in| write!(f, "{lock_in}, "))?;
        match feedback {
            Feedback::Withdrawn => f.write_str("withdrawn"),
            _ => write!(f, "feedback {feedback}"),
        }
    }
}
