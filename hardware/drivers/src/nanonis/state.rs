//! The whole state from its parts, and what the modules have stored. Nothing here writes.

use std::f64::consts::SQRT_2;

use spm::{
    Amps, Feedback, Gains, Hertz, InstrumentError, LockIn, Meters, MetersPerSecond, PointTiming,
    Readings, SafeTip, Seconds, State, Stored, Timestamp, Tuning, Volts,
};
use tokio::try_join;

use super::driver::Nanonis;
use super::link::Link;
use super::protocol::*;

/// The lock-in's modulator that is wired to the bias.
pub const MODULATOR: i32 = 1;
/// How old the settings among the polled readings may be. The gate's state is always fresh.
const SHOWN_FOR: Seconds = Seconds(1.0);

/// The settings among the readings, which only a person or a write changes.
#[derive(Clone, Copy)]
pub struct Protection {
    read_at: Timestamp,
    safe_tip: Option<SafeTip>,
    afm: bool,
}

impl Nanonis {
    pub(super) async fn polled_readings(&self) -> Result<Readings, InstrumentError> {
        let age = |it: &Protection| Seconds::between(it.read_at, self.clock.now());
        let recent =
            self.protection.lock().filter(|it| (Seconds(0.0)..SHOWN_FOR).contains(&age(it)));
        self.readings_on(&self.monitor, recent).await
    }

    pub(super) async fn state_on(&self, link: &Link) -> Result<State, InstrumentError> {
        let (readings, (scan, numbers), busy, lock_in, gains) = try_join!(
            biased;
            self.readings_on(link, None),
            link.scan_settings(),
            link.busy(),
            self.lock_in_on(link),
            link.call_if_present(GainsGet {}),
        )?;
        let channels = Some(self.signals.named(&numbers));
        let tuning = Tuning { lock_in, gains: gains.map(Gains::from), channels, afm: readings.afm };
        Ok(State { readings, scan, busy, tuning })
    }

    async fn readings_on(
        &self,
        link: &Link,
        known: Option<Protection>,
    ) -> Result<Readings, InstrumentError> {
        let readings = link.junction().await?;
        let Protection { mut safe_tip, afm, .. } = match known {
            Some(known) => known,
            None => self.protection_on(link).await?,
        };
        if let Some(safe_tip) = safe_tip.as_mut().filter(|_| readings.feedback != Feedback::On) {
            safe_tip.tripped = link.call_if_present(ZStatusGet {}).await? == Some(SAFE_TIP_EVENT);
        }
        Ok(Readings { safe_tip, afm, ..readings })
    }

    async fn protection_on(&self, link: &Link) -> Result<Protection, InstrumentError> {
        let (armed, props, controllers) = try_join!(
            biased;
            link.call_if_present(SafeTipGet {}),
            link.call_if_present(SafeTipPropsGet {}),
            link.call(ControllersGet {}),
        )?;
        let safe_tip = armed.zip(props).map(|(ShortBool(armed), props)| SafeTip {
            armed,
            threshold: Amps(props.threshold.into()),
            tripped: false,
        });
        let afm = !controllers.regulates_current();
        Ok(*self.protection.lock().insert(Protection { read_at: self.clock.now(), safe_tip, afm }))
    }

    /// `None` also when the modulator is wired to something other than the bias.
    async fn lock_in_on(&self, link: &Link) -> Result<Option<LockIn>, InstrumentError> {
        let modulator = MODULATOR;
        let Some(on) = link.call_if_present(ModulationGet { modulator }).await? else {
            return Ok(None);
        };
        let (modulated, peak_v, hz) = try_join!(
            biased;
            link.call_if_present(ModulatedGet { modulator }),
            link.call(AmplitudeGet { modulator }),
            link.call(FrequencyGet { modulator }),
        )?;
        // In doubt it is the bias, so that its peaks are counted.
        let is_bias = modulated.zip(self.signals.bias_index).is_none_or(|(it, bias)| it == bias);
        let rms = Volts(f64::from(peak_v) / SQRT_2);
        Ok(is_bias.then_some(LockIn { on, rms, frequency: Hertz(hz) }))
    }

    pub(super) async fn stored_settings(&self) -> Result<Stored, InstrumentError> {
        let link = &self.monitor;
        let (sweep, z_sweep, tip_lift_m, moving) = try_join!(
            biased;
            link.call_if_present(SweepTimingGet {}),
            link.call_if_present(ZSweepTimingGet {}),
            link.call_if_present(TipLiftGet {}),
            link.call_if_present(MoveSpeedGet {}),
        )?;
        let timing = |settle_s: f32, integrate_s: f32| PointTiming {
            settle: Seconds(settle_s.into()),
            integrate: Seconds(integrate_s.into()),
        };
        Ok(Stored {
            spectrum: sweep.map(|it| timing(it.settling_s, it.integration_s)),
            z_spectrum: z_sweep.map(|it| timing(it.settling_s, it.integration_s)),
            tip_lift: tip_lift_m.map(|lift_m| Meters(lift_m.into())),
            move_speed: moving.filter(|it| it.custom).map(|it| MetersPerSecond(it.m_per_s.into())),
        })
    }
}
