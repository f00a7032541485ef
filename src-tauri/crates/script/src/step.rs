//! Scripts: their steps, and how they print.

use std::fmt;

use spm::device::DeviceWrite;
use spm::{
    Acquisition, Action, Amps, Degrees, LockInChange, Meters, MetersPerSecond, Point, Quantity,
    Seconds, Unit, Volts,
};

use crate::Routine;

#[derive(Clone, Debug, PartialEq)]
pub struct Script(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Set(Setting, Change),
    Frame(FrameChange),
    /// `points` is left to the gate's default when it is not given, like a pulse's `width`.
    Spectrum {
        from: Volts,
        to: Volts,
        points: Option<u32>,
        placing: Placing,
        acquisition: Acquisition,
    },
    ZSpectrum {
        from: Meters,
        to: Meters,
        points: Option<u32>,
    },
    /// A gain that is not named stays as it is.
    Gain {
        p: Option<Meters>,
        i: Option<MetersPerSecond>,
    },
    Pulse {
        bias: Volts,
        width: Option<Seconds>,
    },
    /// A write that needs nothing filled in, such as a scan, a move or a change of the lock-in.
    Do(Action),
    Wait(Seconds),
    Read,
    Device(DeviceWrite),
    Log(String),
    /// With its energy gap, as the bias at its edge.
    Sample(String, Option<Volts>),
    Tip(String),
    /// Leaves the last value set.
    For {
        setting: Setting,
        series: Series,
        body: Script,
    },
    /// Restores the earlier value afterwards.
    With {
        setting: Setting,
        value: Quantity,
        body: Script,
    },
    WithLockIn {
        change: LockInChange,
        body: Script,
    },
    /// Opens the loop and moves Z by `lift`, with SafeTip armed at `guard`. Positive retracts.
    WithHeight {
        lift: Meters,
        guard: Option<Amps>,
        body: Script,
    },
    Routine(Routine),
}

/// Where a spectrum is taken, if not where the tip is and at the present settings.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placing {
    pub at: Option<Point>,
    /// In force for this spectrum only.
    pub stabilize: Option<(Volts, Amps)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Setting {
    Bias,
    Setpoint,
}

impl Setting {
    pub fn unit(self) -> Unit {
        match self {
            Self::Bias => Unit::Volts,
            Self::Setpoint => Unit::Amps,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    To(Quantity),
    Up(Quantity),
    Down(Quantity),
    Times(f64),
}

impl Change {
    /// The new value, in the unit without a prefix.
    pub fn applied_to(self, present: f64) -> f64 {
        let sum = |step: f64| if spm::about_equal(present, -step) { 0.0 } else { present + step };
        match self {
            Self::To(value) => value.value,
            Self::Up(step) => sum(step.value),
            Self::Down(step) => sum(-step.value),
            Self::Times(factor) => present * factor,
        }
    }

    fn quantity(self) -> Option<Quantity> {
        match self {
            Self::To(value) | Self::Up(value) | Self::Down(value) => Some(value),
            Self::Times(_) => None,
        }
    }
}

/// What is not named stays as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FrameChange {
    pub size: Option<Change>,
    pub center: Option<Point>,
    pub angle: Option<Degrees>,
    pub pixels: Option<u32>,
    pub speed: Option<MetersPerSecond>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Series {
    List(Vec<Quantity>),
    Range { from: Quantity, to: Quantity, step: Quantity },
}

impl Series {
    /// In the unit without a prefix. A range includes both ends, so its last step may be short.
    pub fn values(&self) -> Box<dyn Iterator<Item = f64> + '_> {
        match *self {
            Self::List(ref values) => Box::new(values.iter().map(|quantity| quantity.value)),
            Self::Range { from, to, step } => {
                let span = to.value - from.value;
                let step = step.value.copysign(span);
                let count = (span / step - 1e-6).ceil() as u64;
                let nth = move |n| {
                    Change::Up(Quantity { value: step * n as f64, ..from }).applied_to(from.value)
                };
                Box::new((0..count).map(nth).chain([to.value]))
            }
        }
    }
}

impl Script {
    /// Every quantity that the script states.
    pub fn quantities(&self) -> Vec<Quantity> {
        self.0.iter().flat_map(Step::quantities).collect()
    }
}

impl Step {
    /// The steps that a `for`, a `with` or a routine holds.
    pub fn body(&self) -> Option<&Script> {
        match self {
            Self::For { body, .. }
            | Self::With { body, .. }
            | Self::WithLockIn { body, .. }
            | Self::WithHeight { body, .. } => Some(body),
            Self::Routine(routine) => routine.body(),
            _ => None,
        }
    }

    fn quantities(&self) -> Vec<Quantity> {
        let coordinates = |point: Point| [point.x, point.y].map(Meters::into);
        let modulation = |it: LockInChange| [named([it.rms]), named([it.frequency])].concat();
        match *self {
            Self::Set(_, change) => change.quantity().into_iter().collect(),
            Self::Frame(FrameChange { size, center, angle, speed, .. }) => {
                let scalars = [size.and_then(Change::quantity), angle.map(Into::into)];
                let scalars = scalars.into_iter().chain([speed.map(Into::into)]).flatten();
                scalars.chain(center.into_iter().flat_map(coordinates)).collect()
            }
            Self::Spectrum { from, to, placing, acquisition, .. } => {
                let Acquisition { settle, integrate, offset, .. } = acquisition;
                let (bias, setpoint) = placing.stabilize.unzip();
                let at = placing.at.into_iter().flat_map(coordinates).collect();
                let (ends, times) =
                    (named([Some(from), Some(to), bias]), named([settle, integrate]));
                [ends, times, at, named([setpoint]), named([offset])].concat()
            }
            Self::ZSpectrum { from, to, .. } => vec![from.into(), to.into()],
            Self::Gain { p, i } => [named([p]), named([i])].concat(),
            Self::Do(Action::LockIn(change)) => modulation(change),
            Self::Do(Action::SafeTip(change)) => named([change.threshold]),
            Self::Sample(_, gap) => named([gap]),
            Self::WithLockIn { change, ref body } => {
                [modulation(change), body.quantities()].concat()
            }
            Self::WithHeight { lift, guard, ref body } => {
                [vec![lift.into()], named([guard]), body.quantities()].concat()
            }
            Self::Pulse { bias, width } => {
                [Some(bias.into()), width.map(Into::into)].into_iter().flatten().collect()
            }
            Self::Do(Action::Move(point)) => coordinates(point).into(),
            Self::Do(Action::Poke { depth }) => vec![depth.into()],
            Self::Routine(ref routine) => routine.quantities(),
            Self::Wait(time) => vec![time.into()],
            Self::For { series: Series::List(ref values), ref body, .. } => {
                [values.clone(), body.quantities()].concat()
            }
            Self::For { series: Series::Range { from, to, step }, ref body, .. } => {
                [vec![from, to, step], body.quantities()].concat()
            }
            Self::With { value, ref body, .. } => [vec![value], body.quantities()].concat(),
            Self::Do(_) | Self::Device(_) | Self::Read | Self::Log(_) | Self::Tip(_) => Vec::new(),
        }
    }
}

fn named<const N: usize>(values: [Option<impl Into<Quantity>>; N]) -> Vec<Quantity> {
    values.into_iter().flatten().map(Into::into).collect()
}

/// Prints on one line, in the form that parses back to the same script.
impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&joined(&self.0, "; "))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Set(setting, change) => write!(f, "{setting} {change}"),
            Self::Frame(FrameChange { size, center, angle, pixels, speed }) => {
                f.write_str("frame")?;
                optional(f, "size", size)?;
                optional(f, "center", center)?;
                optional(f, "angle", angle)?;
                optional(f, "pixels", pixels)?;
                optional(f, "speed", speed)
            }
            Self::Spectrum { from, to, points, placing, acquisition } => {
                write!(f, "spectrum {from} to {to}")?;
                optional(f, "points", points)?;
                optional(f, "at", &placing.at)?;
                let junction = placing.stabilize.map(|(bias, amps)| format!("{bias}, {amps}"));
                optional(f, "stabilize", &junction)?;
                write!(f, "{acquisition}")
            }
            Self::ZSpectrum { from, to, points } => {
                write!(f, "zspectrum {from} to {to}")?;
                optional(f, "points", points)
            }
            Self::Gain { p, i } => {
                f.write_str("gain")?;
                optional(f, "p", p)?;
                optional(f, "i", i)
            }
            Self::WithLockIn { change, body } => {
                write!(f, "with lockin {change}")?;
                block(f, body)
            }
            Self::WithHeight { lift, guard, body } => {
                write!(f, "with {}", Action::Height(*lift))?;
                optional(f, "guard", guard)?;
                block(f, body)
            }
            Self::Pulse { bias, width } => {
                write!(f, "pulse {bias}")?;
                optional(f, "for", width)
            }
            Self::Do(action) => write!(f, "{action}"),
            Self::Wait(time) => write!(f, "wait {time}"),
            Self::Routine(routine) => write!(f, "{routine}"),
            Self::Device(write) => write!(f, "{write}"),
            Self::Read => f.write_str("read"),
            Self::Log(text) => write!(f, "log {text}"),
            Self::Sample(name, gap) => {
                declaration(f, "sample", name)?;
                optional(f, "gap", gap)
            }
            Self::Tip(name) => declaration(f, "tip", name),
            Self::For { setting, series, body } => {
                write!(f, "for {setting} {series}")?;
                block(f, body)
            }
            Self::With { setting, value, body } => {
                write!(f, "with {setting} {value}")?;
                block(f, body)
            }
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::To(value) => write!(f, "{value}"),
            Self::Up(step) => write!(f, "+= {step}"),
            Self::Down(step) => write!(f, "-= {step}"),
            Self::Times(factor) => write!(f, "*= {factor}"),
        }
    }
}

impl fmt::Display for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::List(values) => write!(f, "in {}", joined(values, ", ")),
            Self::Range { from, to, step } => write!(f, "from {from} to {to} step {step}"),
        }
    }
}

pub(crate) fn joined(items: &[impl ToString], separator: &str) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
}

pub(crate) fn optional(
    f: &mut fmt::Formatter<'_>,
    keyword: &str,
    value: &Option<impl fmt::Display>,
) -> fmt::Result {
    value.iter().try_for_each(|value| write!(f, " {keyword} {value}"))
}

pub(crate) fn block(f: &mut fmt::Formatter<'_>, body: &Script) -> fmt::Result {
    if body.0.len() == 1 { write!(f, ": {body}") } else { write!(f, ": {{ {body} }}") }
}

fn declaration(f: &mut fmt::Formatter<'_>, keyword: &str, name: &str) -> fmt::Result {
    if name.chars().all(is_name_char) {
        write!(f, "{keyword} {name}")
    } else {
        write!(f, "{keyword} \"{name}\"")
    }
}

/// A name without quotes is one word, so that "tip looks double" is no declaration.
pub(crate) fn is_name_char(c: char) -> bool {
    !c.is_whitespace() && !c.is_control() && !";#}\"?!".contains(c)
}
