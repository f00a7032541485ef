//! The lock-in, the recorded channels, SafeTip and a held tip's height.

use std::f64::consts::SQRT_2;

use spm::{Amps, Channels, LockInChange, Meters, SafeTipChange, Seconds, Volts};

use super::{Job, Outcome, refuse};
use crate::nanonis::protocol::*;
use crate::nanonis::state::MODULATOR;

impl Job<'_> {
    /// Off comes first and on comes last, so that only the amplitude asked for reaches the junction.
    pub(super) async fn lock_in(&mut self, change: LockInChange) -> Outcome {
        let (modulator, LockInChange { on, rms, frequency }) = (MODULATOR, change);
        if !on {
            self.set(ModulationSet { modulator, on }).await?;
        }
        if let Some(frequency) = frequency {
            self.set(FrequencySet { modulator, hz: frequency.0 }).await?;
        }
        if let Some(peak) = rms.map(|rms| rms * SQRT_2) {
            self.set(AmplitudeSet { modulator, peak_v: peak.0 as f32 }).await?;
            let kept = Volts(self.ask(AmplitudeGet { modulator }).await?.into());
            if on && kept > peak * 1.001 {
                return refuse(format!("the lock-in kept a peak of {kept} in place of {peak}"));
            }
        }
        if on { self.set(ModulationSet { modulator, on }).await } else { Ok(()) }
    }

    /// The scan buffer holds the choice, and spectra follow it.
    pub(super) async fn channels(&mut self, wanted: Channels) -> Outcome {
        let signals = &self.driver.signals;
        if let Some(missing) = wanted.iter().find(|&signal| signals.get(signal).is_none()) {
            return refuse(format!("the controller offers no signal for `{missing}`"));
        }
        let channels = signals.of(wanted.completed(false)).map(|signal| signal.number).collect();
        let buffer = ScanBuffer { channels, ..self.ask(ScanBufferGet {}).await? };
        self.set(ScanBufferSet { buffer }).await
    }

    /// It is never armed at any threshold but the one asked for.
    pub(super) async fn safe_tip(&mut self, change: SafeTipChange) -> Outcome {
        if !change.armed {
            self.set(SafeTipSet { armed: Switch::Off }).await?;
        }
        if let Some(threshold) = change.threshold {
            let stored = self.ask(SafeTipPropsGet {}).await?;
            let props = SafeTipProps { threshold: threshold.0 as f32, ..stored };
            self.set(SafeTipPropsSet { props }).await?;
            let kept = Amps(self.ask(SafeTipPropsGet {}).await?.threshold.into());
            if !kept.about(threshold) {
                return refuse(format!("SafeTip kept a threshold of {kept}"));
            }
        }
        if change.armed { self.set(SafeTipSet { armed: Switch::On }).await } else { Ok(()) }
    }

    pub(super) async fn height(&mut self, lift: Meters) -> Outcome {
        // A Z that is not a number would be sent as one.
        let z_m = self.ask(ZGet {}).await? + lift.0 as f32;
        if !z_m.is_finite() {
            return refuse("the controller gave no Z to start from");
        }
        self.start(ZSet { z_m }, Seconds(0.0)).await
    }
}
