//! A first contact: what answers, what is missing, and what only a person on site can confirm.
//! Nothing here writes.

use spm::{Amps, Finding, Instrument, InstrumentError, Readings, Recorded, State};

use super::driver::Nanonis;
use super::protocol::*;

/// What the protocol leaves open, and the driver assumes.
const ASSUMPTIONS: &[(&str, &str)] = &[
    ("Bias", "The bias is taken to be the sample's, with no divider that the calibration omits."),
    ("Z", "A greater Z is taken to be further from the sample, in heights, offsets and Z spectra."),
    ("Coarse motor", "Z+ is taken to lead away from the sample. Watch one step under the camera."),
    (
        "Images",
        "Frames are taken to come top row first and unmirrored. Compare one scan, in both \
         directions, with the Nanonis panel.",
    ),
    (
        "Tip shaper",
        "A negative tip lift is taken to go into the sample, and the module must be open. After \
         the first poke, check on its panel that Change bias is off and Restore feedback is on.",
    ),
];

impl Nanonis {
    pub(super) async fn findings(&self) -> Vec<Finding> {
        let mut found = vec![Finding::works("Connections", "Control, monitoring and stop answer.")];
        found.push(match self.monitor.call(VersionGet {}).await {
            Ok(it) => {
                Finding::works("Version", format!("{}, release {}.", it.name(), it.host_release))
            }
            Err(error) => {
                let text = format!("Older releases give none, and count as live ({error}).");
                Finding::missing("Version", text)
            }
        });
        found.extend(self.signal_findings());
        match self.state().await {
            Ok(state) => found.extend(self.state_findings(&state).await),
            Err(error) => found.push(Finding::fails("Readings", format!("{error}."))),
        }
        found.extend([
            self.module("Bias spectroscopy", "spectrum", SweepTimingGet {}).await,
            self.module("Z spectroscopy", "zspectrum", ZSweepTimingGet {}).await,
            self.module("Approach", "approach", ApproachGet {}).await,
            self.module("Gains", "gain", GainsGet {}).await,
            self.module("Scan properties", "scan", ScanPropsGet {}).await,
            self.module("Tip shaper", "poke", ShaperPropsGet {}).await,
        ]);
        if !self.identity().simulated {
            found.extend(ASSUMPTIONS.iter().map(|(topic, text)| Finding::to_confirm(topic, *text)));
        }
        found
    }

    fn signal_findings(&self) -> Vec<Finding> {
        let signals = &self.signals;
        let kind = if signals.by_slot { "slot" } else { "signal" };
        let places = signals.of(spm::Channels::all());
        let places: Vec<_> =
            places.map(|it| format!("{} is {kind} {}", it.channel.name, it.number)).collect();
        let mut found = vec![Finding::works("Channels", places.join(", ") + ".")];
        if signals.get(Recorded::LockinX).is_none() {
            let text = format!("No {kind} holds the lock-in's X, so dI/dV cannot be recorded.");
            found.push(Finding::missing("Channels", text));
        }
        found
    }

    async fn state_findings(&self, state: &State) -> Vec<Finding> {
        let range = self.identity().capabilities.scan_range;
        let mut found = vec![
            Finding::works("Readings", format!("{}.", state.settings())),
            Finding::works("Scanner", format!("It reaches ±{}.", range * 0.5)),
        ];
        found.push(match state.readings.afm {
            false => Finding::works("Z controller", "It regulates the current."),
            true => Finding::missing(
                "Z controller",
                "The active one does not regulate the current, as on a force microscope. \
                 Setpoints and all work with the tip are refused; Stop and Withdraw work.",
            ),
        });
        found.push(match (state.tuning.lock_in, self.identity().simulated) {
            (Some(it), true) => Finding::works("Lock-in", format!("`{it}`.")),
            (Some(it), false) => Finding::to_confirm(
                "Lock-in",
                format!(
                    "`{it}`. Modulator 1's amplitude is taken to be the peak, demodulator 1 to \
                     read the current, and no other modulator to touch the bias."
                ),
            ),
            (None, _) => Finding::missing(
                "Lock-in",
                "It is closed, absent, or its modulator 1 is not on the bias: `lockin` is refused.",
            ),
        });
        found.push(self.safe_tip_finding(&state.readings).await);
        found
    }

    async fn safe_tip_finding(&self, readings: &Readings) -> Finding {
        let Some(safe_tip) = readings.safe_tip else {
            let text = "It does not answer, so constant height and unattended work are refused.";
            return Finding::missing("SafeTip", text);
        };
        if self.identity().simulated {
            return Finding::works("SafeTip", format!("{safe_tip}."));
        }
        let signal = self.monitor.call(SafeTipSignalGet {}).await;
        let signal = signal.map_or("nothing".into(), |it| format!("{:.3}", Amps(it.into())));
        let text = format!(
            "{safe_tip}. Its signal must be the current's magnitude: it reads {signal} while \
             {:.3} flows. Check on its panel that it retracts, what it does in a pulse, and \
             that its auto recovery leaves a withdrawn tip alone.",
            readings.current
        );
        Finding::to_confirm("SafeTip", text)
    }

    async fn module<C: Command>(&self, topic: &str, step: &str, probe: C) -> Finding {
        match self.monitor.call(probe).await {
            Ok(_) => Finding::works(topic, format!("{} answers.", C::NAME)),
            Err(InstrumentError::Rejected(text)) if text.contains(CLOSED_MODULE) => {
                Finding::to_confirm(topic, format!("Not open, so `{step}` could not be checked."))
            }
            Err(InstrumentError::Rejected(text)) => {
                Finding::missing(topic, format!("`{step}` is not available: {text}."))
            }
            Err(error) => Finding::fails(topic, format!("{error}.")),
        }
    }
}
