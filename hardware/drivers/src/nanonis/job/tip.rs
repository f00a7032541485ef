//! Conditioning the tip with pulses and pokes.

use spm::{Meters, Seconds, Volts};

use super::{Job, Outcome, refuse};
use crate::nanonis::protocol::*;

/// The length of each of a poke's five phases.
const PHASE_S: f32 = 0.1;
const POKE_WITHIN: Seconds = Seconds(10.0);

impl Job<'_> {
    pub(super) async fn pulse(&mut self, bias: Volts, width: Seconds) -> Outcome {
        let pulse = BiasPulse {
            wait: true,
            width_s: width.0 as f32,
            bias_v: bias.0 as f32,
            hold_z: Switch::On,
            mode: PulseMode::Absolute,
        };
        self.start(pulse, width).await
    }

    /// Both of the shaper's voltages become the present bias, so that none stored in the controller
    /// can be applied, whichever way it reads the flag that enables the first.
    pub(super) async fn poke(&mut self, depth: Meters) -> Outcome {
        let bias_v = self.ask(BiasGet {}).await?;
        let regulating = self.ask(FeedbackGet {}).await?;
        let depth_m = depth.0 as f32;
        let props = ShaperProps {
            switch_off_delay_s: PHASE_S,
            change_bias: WideSwitch::Off,
            bias_v,
            tip_lift_m: -depth_m,
            first_ramp_s: PHASE_S,
            lift_bias_v: bias_v,
            bias_settling_s: PHASE_S,
            lift_height_m: depth_m,
            second_ramp_s: PHASE_S,
            end_wait_s: PHASE_S,
            restore_feedback: WideSwitch::On,
        };
        self.ask(ShaperPropsSet { props }).await?;

        let held = self.ask(ShaperPropsGet {}).await?;
        let volts = |value: f32| Volts(value.into());
        let (first, second) = (volts(held.bias_v), volts(held.lift_bias_v));
        if !(first.about(volts(bias_v)) && second.about(volts(bias_v))) {
            return refuse(format!(
                "the tip shaper kept {first} and {second} in place of the present bias, \
                 so it was not started"
            ));
        }
        let is_depth = |ramp_m: f32| Meters(ramp_m.into()).about(depth);
        if !(is_depth(-held.tip_lift_m) && is_depth(held.lift_height_m) && held.restore_feedback) {
            return refuse("the tip shaper did not take its settings, so it was not started");
        }

        let timeout_ms = (POKE_WITHIN.0 * 1e3) as i32;
        self.start(ShaperStart { wait: true, timeout_ms }, POKE_WITHIN).await?;
        if regulating { self.await_feedback(true).await } else { Ok(()) }
    }
}
