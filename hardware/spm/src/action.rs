//! The writes that an instrument can be asked to make.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    Amps, Channels, Gains, LockInChange, Meters, Point, SafeTipChange, ScanSettings, Seconds,
    Sweep, Volts, ZSweep,
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Bias(Volts),
    Setpoint(Amps),
    Frame(ScanSettings),
    FeedbackOn,
    FeedbackOff,
    /// Puts Z back where it was; the loop must be open.
    Z(Meters),
    Move(Point),
    Scan,
    /// Holds Z, sweeps the bias, then restores the bias and the loop.
    Spectrum(Sweep),
    /// Holds Z and applies an absolute voltage.
    Pulse {
        bias: Volts,
        width: Seconds,
    },
    /// Dips the tip towards the sample at the present bias.
    Poke {
        depth: Meters,
    },
    Coarse {
        direction: Direction,
        steps: u16,
    },
    /// Steps towards the sample until the setpoint is reached, and leaves the loop closed.
    Approach,
    Withdraw,
    LockIn(LockInChange),
    /// What scans and spectra record from now on.
    Channels(Channels),
    Gains(Gains),
    SafeTip(SafeTipChange),
    /// Moves Z by this much while the loop is open. Positive retracts.
    Height(Meters),
    /// Holds Z, sweeps it, then restores it and the loop.
    ZSpectrum(ZSweep),
}

/// A coarse motor direction. `z+` leads away from the sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    #[strum(to_string = "x+")]
    XPlus,
    #[strum(to_string = "x-")]
    XMinus,
    #[strum(to_string = "y+")]
    YPlus,
    #[strum(to_string = "y-")]
    YMinus,
    #[strum(to_string = "z+")]
    ZPlus,
    #[strum(to_string = "z-")]
    ZMinus,
}

/// An action without its values, as rules and capabilities name it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ActionKind {
    Bias,
    Setpoint,
    Frame,
    #[strum(to_string = "feedback on")]
    FeedbackOn,
    #[strum(to_string = "feedback off")]
    FeedbackOff,
    Z,
    Move,
    Scan,
    Spectrum,
    Pulse,
    Poke,
    Coarse,
    Approach,
    Withdraw,
    #[strum(to_string = "lockin")]
    LockIn,
    Channels,
    Gain,
    #[strum(to_string = "safetip")]
    SafeTip,
    Height,
    #[strum(to_string = "zspectrum")]
    ZSpectrum,
}

impl ActionKind {
    /// Changes the tip, the sample or the place on it in a way that no later step can take back.
    pub fn is_irreversible(self) -> bool {
        matches!(self, Self::Pulse | Self::Poke | Self::Coarse | Self::Approach)
    }

    /// What a repair and a permission count as an attempt.
    pub fn reshapes_the_tip(self) -> bool {
        matches!(self, Self::Pulse | Self::Poke)
    }
}

impl Action {
    pub fn kind(&self) -> ActionKind {
        match self {
            Self::Bias(_) => ActionKind::Bias,
            Self::Setpoint(_) => ActionKind::Setpoint,
            Self::Frame(_) => ActionKind::Frame,
            Self::FeedbackOn => ActionKind::FeedbackOn,
            Self::FeedbackOff => ActionKind::FeedbackOff,
            Self::Z(_) => ActionKind::Z,
            Self::Move(_) => ActionKind::Move,
            Self::Scan => ActionKind::Scan,
            Self::Spectrum(_) => ActionKind::Spectrum,
            Self::Pulse { .. } => ActionKind::Pulse,
            Self::Poke { .. } => ActionKind::Poke,
            Self::Coarse { .. } => ActionKind::Coarse,
            Self::Approach => ActionKind::Approach,
            Self::Withdraw => ActionKind::Withdraw,
            Self::LockIn(_) => ActionKind::LockIn,
            Self::Channels(_) => ActionKind::Channels,
            Self::Gains(_) => ActionKind::Gain,
            Self::SafeTip(_) => ActionKind::SafeTip,
            Self::Height(_) => ActionKind::Height,
            Self::ZSpectrum(_) => ActionKind::ZSpectrum,
        }
    }
}

/// Reads as the script step that would make this write.
impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind())?;
        match self {
            Self::Bias(bias) => write!(f, " {bias}"),
            Self::Setpoint(setpoint) => write!(f, " {setpoint}"),
            Self::Frame(ScanSettings { frame, pixels, speed, .. }) => {
                let (size, center, angle) = (frame.size(), frame.center, frame.angle);
                write!(
                    f,
                    " size {size} center {center} angle {angle} pixels {pixels} speed {speed}"
                )
            }
            Self::Z(z) => write!(f, " {z}"),
            Self::Move(point) => write!(f, " to {point}"),
            Self::Spectrum(Sweep { from, to, points, acquisition }) => {
                write!(f, " {from} to {to} points {points}{acquisition}")
            }
            Self::ZSpectrum(ZSweep { from, to, points }) => {
                write!(f, " {from} to {to} points {points}")
            }
            Self::LockIn(change) => write!(f, " {change}"),
            Self::Channels(channels) => write!(f, " {channels}"),
            Self::Gains(gains) => write!(f, " {gains}"),
            Self::SafeTip(change) => write!(f, " {change}"),
            Self::Height(lift) => write!(f, " {}{lift}", if lift.0 > 0.0 { "+" } else { "" }),
            Self::Pulse { bias, width } => write!(f, " {bias} for {width}"),
            Self::Poke { depth } => write!(f, " {depth}"),
            Self::Coarse { direction, steps } => write!(f, " {direction} {steps} steps"),
            Self::FeedbackOn | Self::FeedbackOff | Self::Scan | Self::Approach | Self::Withdraw => {
                Ok(())
            }
        }
    }
}
