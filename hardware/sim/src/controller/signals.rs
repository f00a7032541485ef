//! The controller's 128 signals, numbered as on a Nanonis V5, and the slots of older releases.

use drivers::nanonis::protocol::{Names, Slots};

use super::{Panel, Refusal};
use crate::activity::Inputs;

pub const COUNT: u32 = 128;
pub const CURRENT: u32 = 0;
pub const BIAS: u32 = 24;
pub const Z: u32 = 30;
const LOCK_IN_X: u32 = 86;
const LOCK_IN_Y: u32 = 87;
pub const Z_SLOT: u32 = 14;
const SLOTS: u32 = 24;

/// Nothing is wired to the other inputs, and the junction has no capacitance.
pub fn value(signal: u32, inputs: &Inputs) -> f32 {
    match signal {
        CURRENT => inputs.current_a,
        BIAS => inputs.bias_v,
        Z => inputs.z_m,
        LOCK_IN_X => inputs.in_phase_a,
        _ => 0.0,
    }
}

impl Panel {
    /// The signal that scans and sweeps mean by a channel's number.
    pub fn signal(&self, channel: u32) -> u32 {
        match (self.is_old, channel) {
            (true, 8) => BIAS,
            (true, Z_SLOT) => Z,
            (true, 16) => LOCK_IN_X,
            (true, 17) => LOCK_IN_Y,
            _ => channel,
        }
    }

    pub fn title(&self, signal: u32) -> String {
        match signal {
            CURRENT => "Current (A)".to_owned(),
            BIAS => "Bias (V)".to_owned(),
            Z => "Z (m)".to_owned(),
            LOCK_IN_X if self.is_old => "LIX 1 omega (A)".to_owned(),
            LOCK_IN_Y if self.is_old => "LIY 1 omega (A)".to_owned(),
            LOCK_IN_X => "LI Demod 1 X (A)".to_owned(),
            LOCK_IN_Y => "LI Demod 1 Y (A)".to_owned(),
            _ => format!("Input {} (V)", signal + 1),
        }
    }

    pub fn titles(&self, channels: impl IntoIterator<Item = u32>) -> Names {
        Names(channels.into_iter().map(|channel| self.title(self.signal(channel))).collect())
    }

    pub fn slots(&self) -> Slots {
        let signals = (0..SLOTS).map(|slot| self.signal(slot) as i32).collect();
        Slots { names: self.titles(0..SLOTS), signals }
    }

    pub fn checked(&self, channels: &[u32]) -> Result<Vec<u32>, Refusal> {
        let count = if self.is_old { SLOTS } else { COUNT };
        if channels.len() <= count as usize && channels.iter().all(|channel| *channel < count) {
            Ok(channels.to_vec())
        } else {
            Err(format!("there are {count} channels, numbered from 0"))
        }
    }
}
