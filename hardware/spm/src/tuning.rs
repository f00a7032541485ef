//! The lock-in, the loop's gains, the recorded channels and the controller's own tip protection.

use std::f64::consts::SQRT_2;
use std::fmt;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{Acquisition, Amps, Hertz, Meters, MetersPerSecond, Seconds, Volts};

/// How the instrument measures. A part that it lacks, or does not report, is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tuning {
    pub lock_in: Option<LockIn>,
    pub gains: Option<Gains>,
    pub channels: Option<Channels>,
    /// The loop regulates a force microscope's frequency shift, so its setpoint is no current.
    pub afm: bool,
}

impl Tuning {
    /// The lock-in, while it modulates the bias.
    pub fn modulation(&self) -> Option<LockIn> {
        self.lock_in.filter(|lock_in| lock_in.on)
    }

    /// How far the bias swings to either side of its setting.
    pub fn bias_swing(&self) -> Volts {
        self.modulation().map_or(Volts(0.0), |lock_in| lock_in.peak())
    }
}

/// The modulation of the bias. Its amplitude and frequency are kept while it is off.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LockIn {
    pub on: bool,
    pub rms: Volts,
    pub frequency: Hertz,
}

/// What is not named stays as it is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LockInChange {
    pub on: bool,
    pub rms: Option<Volts>,
    pub frequency: Option<Hertz>,
}

impl LockIn {
    pub fn peak(&self) -> Volts {
        self.rms.abs() * SQRT_2
    }

    pub fn changed(self, LockInChange { on, rms, frequency }: LockInChange) -> Self {
        Self { on, rms: rms.unwrap_or(self.rms), frequency: frequency.unwrap_or(self.frequency) }
    }

    /// The change that comes back here after `change`.
    pub fn undoing(self, change: LockInChange) -> LockInChange {
        LockInChange {
            on: self.on,
            rms: change.rms.and(Some(self.rms)),
            frequency: change.frequency.and(Some(self.frequency)),
        }
    }

    pub fn about(&self, other: &Self) -> bool {
        self.on == other.on
            && near(self.rms.0, other.rms.0)
            && near(self.frequency.0, other.frequency.0)
    }
}

/// The loop's proportional and integral gains.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gains {
    pub p: Meters,
    pub i: MetersPerSecond,
}

impl Gains {
    pub fn about(&self, other: &Self) -> bool {
        near(self.p.0, other.p.0) && near(self.i.0, other.i.0)
    }
}

/// A controller derives these values from others that it stores, which costs a few digits.
fn near(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-4 * a.abs().min(b.abs())
}

/// The controller's own protection: it retracts the tip when the current passes a threshold, far
/// sooner than any program could.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SafeTip {
    pub armed: bool,
    pub threshold: Amps,
    /// It has retracted the tip, and the loop has not been closed since.
    pub tripped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SafeTipChange {
    pub armed: bool,
    pub threshold: Option<Amps>,
}

impl SafeTip {
    pub fn changed(self, SafeTipChange { armed, threshold }: SafeTipChange) -> Self {
        Self { armed, threshold: threshold.unwrap_or(self.threshold), ..self }
    }

    /// Whether it lets a current through that `earlier` did not.
    pub fn is_looser_than(&self, earlier: &Self) -> bool {
        let higher = self.threshold > earlier.threshold && !self.threshold.about(earlier.threshold);
        earlier.armed && (!self.armed || higher)
    }
}

/// A signal that a script can ask to have recorded.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Recorded {
    Z,
    Current,
    LockinX,
    LockinY,
}

/// A set of signals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Recorded>", into = "Vec<Recorded>")]
pub struct Channels(u8);

impl Channels {
    pub fn all() -> Self {
        Recorded::VARIANTS.iter().copied().collect()
    }

    pub fn contains(self, signal: Recorded) -> bool {
        self.0 & 1 << signal as u8 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Recorded> {
        Recorded::VARIANTS.iter().copied().filter(move |&signal| self.contains(signal))
    }

    /// What a scan records: Z and the current always, and dI/dV while the bias is modulated.
    pub fn completed(self, modulated: bool) -> Self {
        let always = [Recorded::Z, Recorded::Current];
        self.iter().chain(always).chain(modulated.then_some(Recorded::LockinX)).collect()
    }
}

impl FromIterator<Recorded> for Channels {
    fn from_iter<I: IntoIterator<Item = Recorded>>(signals: I) -> Self {
        Self(signals.into_iter().fold(0, |set, signal| set | 1 << signal as u8))
    }
}

impl From<Vec<Recorded>> for Channels {
    fn from(signals: Vec<Recorded>) -> Self {
        signals.into_iter().collect()
    }
}

impl From<Channels> for Vec<Recorded> {
    fn from(channels: Channels) -> Self {
        channels.iter().collect()
    }
}

/// Settings in the controller's modules that shape an action unless it names its own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stored {
    pub spectrum: Option<PointTiming>,
    pub z_spectrum: Option<PointTiming>,
    /// How far Z retracts when the loop is opened.
    pub tip_lift: Option<Meters>,
    pub move_speed: Option<MetersPerSecond>,
}

/// The time that a sweep spends on each point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PointTiming {
    pub settle: Seconds,
    pub integrate: Seconds,
}

impl PointTiming {
    /// What is assumed of a module that cannot be read.
    pub const TYPICAL: Self = Self { settle: Seconds(0.005), integrate: Seconds(0.015) };
    /// Drift closes a held gap by some picometres a minute.
    pub const LONGEST_UNASKED_HOLD: Seconds = Seconds(60.0);

    pub fn changed(self, Acquisition { settle, integrate, .. }: Acquisition) -> Self {
        Self {
            settle: settle.unwrap_or(self.settle),
            integrate: integrate.unwrap_or(self.integrate),
        }
    }

    pub fn time_for(self, points: f64) -> Seconds {
        (self.settle + self.integrate) * points
    }
}

fn switch(on: bool) -> &'static str {
    if on { "on" } else { "off" }
}

impl fmt::Display for LockInChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(switch(self.on))?;
        self.rms.iter().try_for_each(|rms| write!(f, " amplitude {rms} rms"))?;
        self.frequency.iter().try_for_each(|frequency| write!(f, " frequency {frequency}"))
    }
}

impl fmt::Display for LockIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { on, rms, frequency } = *self;
        let change =
            LockInChange { on, rms: on.then_some(rms), frequency: on.then_some(frequency) };
        write!(f, "lockin {change}")
    }
}

impl fmt::Display for Gains {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "p {} i {}", self.p, self.i)
    }
}

impl fmt::Display for SafeTipChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(switch(self.armed))?;
        self.threshold.iter().try_for_each(|threshold| write!(f, " threshold {threshold}"))
    }
}

impl fmt::Display for SafeTip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { tripped: true, .. } => f.write_str("SafeTip tripped"),
            Self { armed: true, threshold, .. } => write!(f, "SafeTip armed at {threshold}"),
            Self { .. } => f.write_str("SafeTip off"),
        }
    }
}

impl fmt::Display for Channels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(<&str>::from).collect::<Vec<_>>().join(", "))
    }
}
