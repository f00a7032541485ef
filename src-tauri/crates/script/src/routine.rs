//! Steps that stand for many plans, some of which depend on what is measured.

use std::fmt;

use spm::{Meters, MetersPerSecond, Point, Quantity, Seconds, Volts};

use crate::Script;
use crate::step::{block, optional};

#[derive(Clone, Debug, PartialEq)]
pub enum Routine {
    /// Frames of the present size, side by side around the present one.
    Survey {
        columns: u32,
        rows: u32,
    },
    FindFlat {
        size: Meters,
    },
    /// Both ends are included.
    Line {
        from: Point,
        to: Point,
        points: u32,
        body: Script,
    },
    /// Over the present frame, row after row from its top left.
    Grid {
        columns: u32,
        rows: u32,
        body: Script,
    },
    Repeat {
        times: u32,
        /// From the start of one round to the start of the next.
        every: Option<Seconds>,
        /// The frame and every position follow the sample's drift.
        tracked: bool,
        body: Script,
    },
    Settle {
        drift_per_minute: Meters,
        within: Seconds,
    },
    CheckTip,
    ConditionTip(Conditioning),
}

/// If only one of `pulse` and `poke` is named, the other is not used.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Conditioning {
    pub at: Option<Point>,
    /// The strongest, with the sign of them all.
    pub pulse: Option<Volts>,
    pub poke: Option<Meters>,
    pub attempts: Option<u32>,
}

impl Routine {
    pub fn body(&self) -> Option<&Script> {
        match self {
            Self::Line { body, .. } | Self::Grid { body, .. } | Self::Repeat { body, .. } => {
                Some(body)
            }
            _ => None,
        }
    }

    pub(crate) fn quantities(&self) -> Vec<Quantity> {
        let coordinates = |point: Point| [point.x, point.y].map(Quantity::from);
        let mut own: Vec<Quantity> = match *self {
            Self::FindFlat { size } => vec![size.into()],
            Self::Line { from, to, .. } => [from, to].map(coordinates).concat(),
            Self::Repeat { every, .. } => every.into_iter().map(Into::into).collect(),
            Self::Settle { drift_per_minute, within } => {
                vec![MetersPerSecond(drift_per_minute.0 / 60.0).into(), within.into()]
            }
            Self::ConditionTip(Conditioning { at, pulse, poke, .. }) => {
                let strengths = [pulse.map(Into::into), poke.map(Into::into)];
                at.into_iter()
                    .flat_map(coordinates)
                    .chain(strengths.into_iter().flatten())
                    .collect()
            }
            Self::Survey { .. } | Self::Grid { .. } | Self::CheckTip => Vec::new(),
        };
        own.extend(self.body().into_iter().flat_map(Script::quantities));
        own
    }
}

impl fmt::Display for Routine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Survey { columns, rows } => write!(f, "survey {columns} x {rows}"),
            Self::FindFlat { size } => write!(f, "find flat {size}"),
            Self::Line { from, to, points, .. } => write!(f, "line {from} to {to} points {points}"),
            Self::Grid { columns, rows, .. } => write!(f, "grid {columns} x {rows}"),
            Self::Repeat { times, every, tracked, .. } => {
                write!(f, "{} {times} times", if *tracked { "track" } else { "repeat" })?;
                optional(f, "every", every)
            }
            Self::Settle { drift_per_minute, within } => {
                write!(f, "settle below {drift_per_minute} per min within {within}")
            }
            Self::CheckTip => f.write_str("check tip"),
            Self::ConditionTip(Conditioning { at, pulse, poke, attempts }) => {
                f.write_str("condition tip")?;
                optional(f, "at", at)?;
                optional(f, "pulse", pulse)?;
                optional(f, "poke", poke)?;
                optional(f, "attempts", attempts)
            }
        }?;
        self.body().map_or(Ok(()), |body| block(f, body))
    }
}
