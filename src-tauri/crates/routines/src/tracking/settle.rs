//! Waiting until the drift has died down.

use record::FindingKind;
use spm::{Meters, Point, Seconds};

use super::{RECOGNISED, reference_scan};
use crate::crew::{Crew, Halt, Work};

/// The share of a pixel by which two images can be told to have shifted, with room to spare.
const RESOLVED_PIXELS: f64 = 0.5;
const MINUTE: Seconds = Seconds(60.0);

impl Crew<'_> {
    /// Compares each image with the one before, far enough apart for the limit to show.
    pub async fn settle(&mut self, most_per_minute: Meters, within: Seconds) -> Work {
        let (began, stance) = (self.now(), self.progress.stance);
        let scan = reference_scan(stance.settings.scan);
        let resolved = scan.frame.width * (RESOLVED_PIXELS / f64::from(scan.pixels));
        let spacing = (MINUTE * (resolved / most_per_minute)).min(within);
        let (mut earlier, mut state) = (None::<(String, _)>, "could not be measured".to_owned());
        loop {
            let started = self.now();
            let picture = self.picture(stance.scanning(scan)).await?;
            let mut is_settled = false;
            if let Some((file, taken)) = &earlier {
                let found = self.register(&picture, file).await?;
                if found.likeness >= RECOGNISED {
                    self.mandate.note_drift(found.drift)?;
                    let minutes = Seconds::between(*taken, picture.taken) / MINUTE;
                    let rate = found.drift.distance_to(Point::default()) * minutes.recip();
                    (is_settled, state) =
                        (rate <= most_per_minute, format!("is {rate:.2} per min"));
                }
            }
            let (text, files) = (format!("The drift {state}"), std::slice::from_ref(&picture.file));
            self.mandate.record(FindingKind::Reference, format!("{text}."), files)?;
            let waited = Seconds::between(began, self.now());
            if is_settled {
                let text = format!("{text}, after {}.", waited.roughly());
                return Ok(self.mandate.record(FindingKind::Result, text, &[])?);
            }
            if earlier.is_some() && Seconds::between(began, started) + spacing > within {
                let (waited, limit) = (waited.roughly(), most_per_minute);
                return Err(Halt::failure(format!(
                    "{text} after {waited}, and not below {limit}."
                )));
            }
            earlier = Some((picture.file, picture.taken));
            self.wait_until(started.checked_add(spacing.duration()).map_err(Halt::failure)?)
                .await?;
        }
    }
}
