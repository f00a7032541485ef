//! The controller's 128 signals, numbered as on a Nanonis V5.

use super::Refusal;
use crate::physics::{NM_PER_M, Reading};

pub const COUNT: u32 = 128;
pub const CURRENT: u32 = 0;
pub const BIAS: u32 = 24;
pub const Z: u32 = 30;

pub fn title(signal: u32) -> String {
    match signal {
        CURRENT => "Current (A)".to_owned(),
        BIAS => "Bias (V)".to_owned(),
        Z => "Z (m)".to_owned(),
        _ => format!("Input {} (V)", signal + 1),
    }
}

/// Nothing is wired to the other inputs.
pub fn value(signal: u32, reading: &Reading, bias_v: f64) -> f32 {
    match signal {
        CURRENT => reading.current_a as f32,
        BIAS => bias_v as f32,
        Z => (reading.z_nm / NM_PER_M) as f32,
        _ => 0.0,
    }
}

pub fn checked(signals: &[u32]) -> Result<Vec<u32>, Refusal> {
    if signals.len() <= COUNT as usize && signals.iter().all(|signal| *signal < COUNT) {
        Ok(signals.to_vec())
    } else {
        Err(format!("there are {COUNT} signals, numbered from 0"))
    }
}
