//! The reads that any one connection can make. Nothing here writes.

use spm::{Amps, Feedback, InstrumentError, Meters, Readings, ScanSettings, Volts};
use tokio::try_join;

use super::link::Link;
use super::protocol::*;

/// How near its top limit Z counts as withdrawn, as a fraction of its range.
const WITHDRAWN_WITHIN: f32 = 1e-3;

impl Link {
    /// The readings that change from moment to moment.
    pub async fn junction(&self) -> Result<Readings, InstrumentError> {
        let (bias, setpoint, current, (feedback, z), tip) = try_join!(
            biased;
            self.call(BiasGet {}),
            self.call(SetpointGet {}),
            self.call(CurrentGet {}),
            self.feedback_and_z(),
            self.call(PositionGet { wait_newest: false }),
        )?;
        Ok(Readings {
            bias: Volts(bias.into()),
            setpoint: Amps(setpoint.into()),
            current: Amps(current.into()),
            z,
            feedback,
            tip: tip.into(),
            safe_tip: None,
            afm: false,
        })
    }

    pub async fn feedback_and_z(&self) -> Result<(Feedback, Meters), InstrumentError> {
        let (on, z_m) = try_join!(biased; self.call(FeedbackGet {}), self.call(ZGet {}))?;
        let feedback = if on {
            Feedback::On
        } else {
            let ZLimits { high_m, low_m } = self.call(ZLimitsGet {}).await?;
            let at_top = high_m - z_m < WITHDRAWN_WITHIN * (high_m - low_m);
            if at_top { Feedback::Withdrawn } else { Feedback::Off }
        };
        Ok((feedback, Meters(z_m.into())))
    }

    /// With the numbers of the recorded channels.
    pub async fn scan_settings(&self) -> Result<(ScanSettings, Vec<u32>), InstrumentError> {
        let (frame, buffer, speed) = try_join!(
            biased;
            self.call(ScanFrameGet {}),
            self.call(ScanBufferGet {}),
            self.call(ScanSpeedGet {}),
        )?;
        Ok((scan_settings(&frame, &buffer, &speed), buffer.channels))
    }

    pub async fn busy(&self) -> Result<bool, InstrumentError> {
        let (scanning, sweeping, sweeping_z, ShortBool(approaching)) = try_join!(
            biased;
            self.call(ScanStatusGet {}),
            self.call_if_open(SweepStatusGet {}),
            self.call_if_present(ZSweepStatusGet {}),
            self.call_if_open(ApproachGet {}),
        )?;
        Ok(scanning || sweeping || sweeping_z == Some(true) || approaching)
    }
}

impl Controllers {
    /// Otherwise the setpoint is in another unit, such as the hertz of a force microscope. What
    /// follows a `+` in a name, as in `log I + df SafeTip`, is only watched.
    pub(super) fn regulates_current(&self) -> bool {
        let name = self.names.0.get(self.active).and_then(|name| name.split('+').next());
        let regulated = name.unwrap_or_default().to_lowercase();
        let mut words = regulated.split(|letter: char| !letter.is_alphanumeric());
        words.any(|word| word == "i" || word.contains("current"))
    }
}
