//! Following a landmark through the sample's drift, and watching the tip by how it images it.

mod anchor;
mod settle;

use data::{Registration, Tip, Verdict};
use record::FindingKind;
use safety::Purpose::UnforeseenRepair;
use script::Conditioning;
use spm::{Action, Point, Seconds, Timestamp};

use self::anchor::Mark;
pub use self::anchor::{Anchor, reference_scan};
use crate::crew::{Crew, Halt, Picture, Work, off_thread};
use crate::repair::Recipe;
use crate::stance::{Stance, only};
use crate::survey::{SPIRAL, beside, measure};
use crate::tasks::Task;
use crate::tip::{self, Tending, is_bad};

/// Below this likeness an image shows some other place.
const RECOGNISED: f32 = 0.55;
/// A likeness below this share of the usual one says that something has changed.
const UNCHANGED: f32 = 0.93;
/// A landmark found further from where it was expected, as a share of the frame, is imaged again.
const SURPRISE: f64 = 0.02;
/// Further off than this, a look-alike is as likely as the landmark, unless the match is close.
const FAR: f64 = 0.1;
const MOST_CORRECTIONS: u32 = 3;
/// Between the frames of a search, as a share of one: any place is well inside one of them.
const SEARCH_STRIDE: f64 = 0.6;

/// One look at the landmark.
struct Sight {
    file: String,
    taken: Timestamp,
    found: Registration,
    tip: Tip,
}

impl Sight {
    fn is_far_from(&self, forecast: &Anchor) -> bool {
        let miss = self.found.drift.distance_to(forecast.drift_at(self.taken, Seconds(0.0)));
        miss / forecast.reference.settings.scan.frame.size() > FAR
    }
}

impl Crew<'_> {
    /// How far the sample will have drifted since the series began.
    pub fn drift_in(&self, time: Seconds) -> Point {
        let anchor = self.progress.anchor.as_ref();
        anchor.map(|anchor| anchor.drift_at(self.now(), time)).unwrap_or_default()
    }

    /// The script's stance, where the sample is now.
    pub fn here(&self) -> Stance {
        self.progress.stance.shifted(self.drift_in(Seconds(0.0)))
    }

    /// The next reference vouches for these files, or casts doubt on them.
    pub fn await_verdict_on(&mut self, files: Vec<String>) {
        let now = self.now();
        if let Some(anchor) = self.progress.anchor.as_mut().filter(|_| !files.is_empty()) {
            anchor.last_measured = Some(now);
            anchor.unverified.files.extend(files);
        }
    }

    pub fn is_due_for_alignment(&self) -> bool {
        let anchor = self.progress.anchor.as_ref();
        anchor.is_some_and(|anchor| anchor.is_due(self.progress.next, self.now()))
    }

    /// False if earlier tasks are to be done again first.
    pub async fn begin_tracked_round(&mut self) -> Work<bool> {
        if self.progress.anchor.is_none() {
            self.drop_anchor().await?;
        }
        self.align_before(self.progress.next + 1).await
    }

    pub async fn align(&mut self) -> Work<bool> {
        self.align_before(self.progress.next).await
    }

    pub async fn release(&mut self) -> Work<bool> {
        if self.progress.anchor.is_some() && !self.align().await? {
            return Ok(false);
        }
        let drift = self.drift_in(Seconds(0.0));
        self.progress.stance = self.here();
        if let Some(Anchor { last_words, file, .. }) = self.progress.anchor.take() {
            let text =
                format!("The landmark of {file} was followed through a drift of {drift:.3}.");
            self.mandate.record(FindingKind::Result, text, &[])?;
            self.mandate.record(FindingKind::Tip, last_words, &[])?;
        }
        Ok(true)
    }

    /// Takes the image that all later ones are compared with, so the tip is seen to first.
    async fn drop_anchor(&mut self) -> Work {
        let stance = self.progress.stance;
        let reference = stance.scanning(reference_scan(stance.settings.scan));
        loop {
            let picture = self.picture(reference).await?;
            let tip = tip::tip_in(&measure(&picture).await?);
            let text = format!("This is the landmark. {}", tip::words(&tip));
            self.mandate.record(
                FindingKind::Reference,
                text,
                std::slice::from_ref(&picture.file),
            )?;
            let tending = match self.recipe()?.filter(|_| tip.verdict != Verdict::Sharp) {
                Some(recipe) => Some(
                    self.tend(reference, &recipe, is_bad(tip.verdict), UnforeseenRepair).await?,
                ),
                None => None,
            };
            if tending == Some(Tending::Repaired) {
                continue;
            }
            let unverified = Mark { next: self.progress.next, stance, files: Vec::new() };
            let mut anchor = Anchor::new(picture.file, reference, picture.taken, unverified);
            anchor.overruled = tending.map(|_| tip.verdict.to_string());
            self.progress.anchor = Some(anchor);
            return Ok(());
        }
    }

    /// Finds the landmark and judges the tip. False if it had to go back, to take again what was
    /// flagged; otherwise the work goes on at `next`.
    async fn align_before(&mut self, next: usize) -> Work<bool> {
        let (mut goes_back, mut corrections, mut has_jumped) = (false, 0, false);
        // A match that was far stays so, though the next frame is aimed at it.
        let (forecast, mut has_searched) = (self.anchor()?.clone(), false);
        while corrections < MOST_CORRECTIONS {
            let mut sight = self.look_at_landmark(0.0, 0.0).await?;
            if self.see_to_tip(&sight).await? {
                (goes_back, has_jumped) = (true, true);
                continue;
            }
            let anchor = self.anchor()?;
            let (earlier, size) = (anchor.drift, anchor.reference.settings.scan.frame.size());
            if !anchor.recognises(&sight.found, sight.is_far_from(&forecast)) {
                self.flag("The landmark was lost before the next reference.".into())?;
                let found = if has_searched { None } else { self.search(&forecast).await? };
                let lost = "The landmark is lost: it is in none of the frames around its place.";
                sight = found.ok_or_else(|| Halt::failure(lost))?;
                (goes_back, has_jumped) = (true, true);
                // What lost the landmark may have changed the tip.
                if self.see_to_tip(&sight).await? {
                    continue;
                }
                has_searched = true;
                if !self.anchor()?.recognises(&sight.found, sight.is_far_from(&forecast)) {
                    continue;
                }
            }
            let anchor = self.anchor()?;
            if anchor.has_bad_tip && sight.is_far_from(&forecast) {
                // This may be any place, so the forecast stands. A retake would be no better.
                (anchor.last_words, goes_back) = (tip::words(&sight.tip), false);
                break;
            }
            let share = anchor.share_of_miss(sight.taken);
            let miss = anchor.observe(sight.found.drift, sight.taken, has_jumped);
            (anchor.usual_likeness, anchor.last_words) =
                (Some(sight.found.likeness), tip::words(&sight.tip));
            self.mandate.note_drift(sight.found.drift - earlier)?;
            if miss * share / size > SURPRISE {
                self.flag(format!("The next reference found the landmark {miss:.2} off."))?;
            }
            if miss / size <= SURPRISE && !has_jumped {
                break;
            }
            (corrections, has_jumped) = (corrections + 1, false);
        }
        let Mark { next: first, stance, .. } = self.anchor()?.unverified;
        let spoiled = self.tasks.get(first..self.progress.next).unwrap_or_default();
        let goes_back =
            goes_back && !spoiled.is_empty() && !spoiled.iter().any(Task::is_irreversible);
        if goes_back {
            (self.progress.next, self.progress.stance) = (first, stance);
        }
        let next = if goes_back { first } else { next };
        let (stance, now) = (self.progress.stance, self.now());
        self.anchor()?.vouch(Mark { next, stance, files: Vec::new() }, now);
        Ok(!goes_back)
    }

    /// Flags what a changed tip may have spoiled, and repairs it if that is permitted.
    /// True if it did.
    async fn see_to_tip(&mut self, sight: &Sight) -> Work<bool> {
        let (verdict, likeness) = (sight.tip.verdict, sight.found.likeness);
        let recipe = self.recipe()?;
        let anchor = self.anchor()?;
        // A blunt tip barely lowers the likeness, and needs a step in view to be named.
        let looked_sharp = std::mem::replace(&mut anchor.looked_sharp, verdict == Verdict::Sharp);
        let has_dulled = looked_sharp && verdict == Verdict::Unsure && recipe.is_some();
        let looks_bad = anchor.doubts(verdict) || has_dulled;
        let looks_different =
            anchor.usual_likeness.is_some_and(|usual| likeness < UNCHANGED * usual);
        if !looks_bad && !looks_different && !anchor.has_bad_tip {
            return Ok(false);
        }
        let (was_bad, target) = (anchor.has_bad_tip, anchor.reference.shifted(anchor.drift));
        let tending = match recipe {
            Some(recipe) => self.tend(target, &recipe, is_bad(verdict), UnforeseenRepair).await,
            None => Ok(Tending::LeftAlone(verdict)),
        };
        let (is_spoiled, stays_bad) = match tending {
            Ok(Tending::LeftAlone(Verdict::Sharp)) => (was_bad, false),
            Ok(Tending::LeftAlone(second)) => (true, was_bad || is_bad(second)),
            Ok(Tending::Repaired) | Err(_) => (true, false),
        };
        let anchor = self.anchor()?;
        anchor.has_bad_tip = stays_bad;
        anchor.overruled = (!is_spoiled).then(|| verdict.to_string());
        if is_spoiled {
            let sign = if is_bad(verdict) {
                format!("looked {verdict}")
            } else {
                "may have changed".into()
            };
            self.flag(format!("The tip {sign} in the next reference, {}.", sight.file))?;
        }
        if stays_bad && !was_bad {
            let words = tip::words(&sight.tip);
            self.mandate.record(FindingKind::Tip, words.clone(), &[])?;
            self.mandate.alert(format!("{words} No repair is permitted, so the data is flagged."));
        }
        Ok(tending? == Tending::Repaired)
    }

    /// Casts doubt on all that was saved since the last good reference.
    fn flag(&mut self, why: String) -> Work {
        let files = std::mem::take(&mut self.anchor()?.unverified.files);
        if files.is_empty() {
            Ok(())
        } else {
            Ok(self.mandate.record(FindingKind::Suspect, why, &files)?)
        }
    }

    /// Only a permission lets a series repair the tip unasked.
    fn recipe(&self) -> Work<Option<Recipe>> {
        let bounds = self.mandate.permitted()?;
        let (usual, bias) = (Conditioning::default(), self.progress.stance.settings.bias);
        let bias = self.progress.anchor.as_ref().map_or(bias, |it| it.reference.settings.bias);
        Ok(bounds.filter(|it| it.attempts > 0).map(|it| Recipe::of(usual, bias, Some(&it))))
    }

    /// At the place where it should be and around it, until it is found or the tip looks bad.
    async fn search(&mut self, forecast: &Anchor) -> Work<Option<Sight>> {
        for &(rightward, upward) in &SPIRAL {
            let (rightward, upward) = (rightward * SEARCH_STRIDE, upward * SEARCH_STRIDE);
            let stance = self.aimed_at_landmark(rightward, upward)?;
            if self.may(stance, &only(Action::Scan)) {
                let sight = self.look_at_landmark(rightward, upward).await?;
                let anchor = self.anchor()?;
                if anchor.recognises(&sight.found, sight.is_far_from(forecast))
                    || anchor.doubts(sight.tip.verdict) && !anchor.has_bad_tip
                {
                    return Ok(Some(sight));
                }
            }
        }
        Ok(None)
    }

    fn aimed_at_landmark(&mut self, rightward: f64, upward: f64) -> Work<Stance> {
        let reference = self.anchor()?.reference;
        let stance = reference.shifted(self.drift_in(reference.settings.scan.duration() * 0.5));
        Ok(stance.scanning(beside(stance.settings.scan, rightward, upward)))
    }

    async fn look_at_landmark(&mut self, rightward: f64, upward: f64) -> Work<Sight> {
        let stance = self.aimed_at_landmark(rightward, upward)?;
        let picture = self.picture(stance).await?;
        let tip = tip::tip_in(&measure(&picture).await?);
        let landmark = self.anchor()?.file.clone();
        let found = self.register(&picture, &landmark).await?;
        let text = format!(
            "The landmark has drifted by {:.3} (likeness {:.2}). {}",
            found.drift,
            found.likeness,
            tip::words(&tip)
        );
        self.mandate.record(FindingKind::Reference, text, std::slice::from_ref(&picture.file))?;
        Ok(Sight { file: picture.file, taken: picture.taken, found, tip })
    }

    async fn register(&self, picture: &Picture, reference: &str) -> Work<Registration> {
        let (image, reference) = (picture.image.clone(), self.load(reference).await?);
        off_thread(move || image.register(&reference)).await
    }

    fn anchor(&mut self) -> Work<&mut Anchor> {
        self.progress.anchor.as_mut().ok_or_else(|| Halt::failure("No landmark is being tracked."))
    }
}
