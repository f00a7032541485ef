//! What an observation found, in a few words, for the conditions that the embedded model writes.

use std::collections::BTreeMap;

use spm::Unit;

/// A topic that the data does not settle is left out.
pub type Facts = BTreeMap<Topic, String>;

/// The fact about something that was looked for and is not there.
pub const ABSENT: &str = "none";

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Topic {
    /// Of a plan: `done`, or `refused` before anything was written.
    Outcome,
    Tip,
    /// The highest step.
    Steps,
    /// Its symmetry.
    Lattice,
    Roughness,
    /// The largest flat square, and its centre.
    Flat,
    /// What sets that scan apart: its `center`, its `bias` or its `setpoint`.
    Flattest,
    Roughest,
    Onset,
    Bias,
    Setpoint,
    /// Without its sign.
    Current,
    Z,
    Size,
    Feedback,
}

impl Topic {
    /// What to `inspect` for it.
    pub(crate) fn subject(self) -> Option<&'static str> {
        Some(match self {
            Self::Outcome => return None,
            Self::Tip | Self::Steps | Self::Lattice | Self::Roughness | Self::Flat => "scan",
            Self::Flattest | Self::Roughest => "compare",
            Self::Onset => "spectrum",
            Self::Bias | Self::Setpoint | Self::Current | Self::Z | Self::Size | Self::Feedback => {
                "readings"
            }
        })
    }

    /// What a condition can say of it without a number.
    pub(crate) fn states(self) -> &'static [&'static str] {
        match self {
            Self::Outcome => &["refused", "done"],
            Self::Tip => &["sharp", "blunt", "double", "unstable"],
            Self::Steps | Self::Flat => &["some", ABSENT],
            Self::Lattice => &["some", ABSENT, "hexagonal", "square"],
            Self::Onset => &["some", ABSENT, "positive", "negative"],
            Self::Bias => &["positive", "negative"],
            Self::Feedback => &["on", "off", "withdrawn"],
            _ => &[],
        }
    }

    /// That of the fact's first quantity, if it can be held against a threshold.
    pub(crate) fn unit(self) -> Option<Unit> {
        match self {
            Self::Steps | Self::Roughness | Self::Flat | Self::Z | Self::Size => Some(Unit::Meters),
            Self::Onset | Self::Bias => Some(Unit::Volts),
            Self::Setpoint | Self::Current => Some(Unit::Amps),
            _ => None,
        }
    }
}
