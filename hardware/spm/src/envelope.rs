//! The bounds of an instrument that can do an action, but not with every value.

use serde::{Deserialize, Serialize};

use crate::{Action, Amps, Direction, Volts};

/// A bias of fewer steps would go out more than a tenth off, or as zero.
const LEAST_BIAS_STEPS: f64 = 5.0;
/// What a ramp's sums may leave of zero.
const ZERO: Volts = Volts(1e-12);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Envelope {
    /// Of either sign.
    pub most_bias: Volts,
    /// What one count of its converter is worth.
    #[serde(default)]
    pub bias_step: Volts,
    pub least_setpoint: Amps,
    pub most_setpoint: Amps,
    pub turns_frames: bool,
    pub steps_sideways: bool,
    /// It can shift a held Z for a spectrum.
    pub offsets_z: bool,
}

impl Envelope {
    /// `Err` holds the fact that forbids the write.
    pub fn admit(&self, action: Action) -> Result<(), String> {
        let Self { most_bias, least_setpoint, most_setpoint, .. } = *self;
        let least_bias = self.bias_step * LEAST_BIAS_STEPS;
        let beyond = |bias: Volts| bias.abs() > most_bias && !bias.abs().about(most_bias);
        let out_of_reach = || format!("this instrument's bias reaches only ±{most_bias}");
        Err(match action {
            Action::Bias(bias) if beyond(bias) => out_of_reach(),
            Action::Bias(bias) if ZERO < bias.abs() && bias.abs() < least_bias => {
                format!("this instrument sets no bias between zero and ±{least_bias:.2}")
            }
            Action::Spectrum(sweep) if beyond(sweep.from) || beyond(sweep.to) => out_of_reach(),
            Action::Spectrum(sweep) if !self.offsets_z && sweep.offset().0 != 0.0 => {
                "this instrument cannot offset Z".into()
            }
            Action::Setpoint(setpoint) if !(least_setpoint..=most_setpoint).contains(&setpoint) => {
                format!("this instrument regulates from {least_setpoint} to {most_setpoint}")
            }
            Action::Frame(scan) if !self.turns_frames && scan.frame.angle.0 != 0.0 => {
                "this instrument cannot turn a frame".into()
            }
            Action::Coarse { direction, .. }
                if !self.steps_sideways
                    && !matches!(direction, Direction::ZPlus | Direction::ZMinus) =>
            {
                "this instrument's motor moves only along Z".into()
            }
            _ => return Ok(()),
        })
    }
}
