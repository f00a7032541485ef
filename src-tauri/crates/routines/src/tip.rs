//! Judging the tip from its images, and conditioning it on spare ground.

use data::{Measurements, Tip, Verdict};
use record::FindingKind;
use safety::Purpose;
use script::{Conditioning, Script, Step};
use spm::{Action, Point, ScanSettings};

use crate::crew::{Attempt, Crew, Halt, Work};
use crate::deed;
use crate::digest::counted;
use crate::repair::{self, Recipe};
use crate::stance::{Stance, only};
use crate::survey::{SPIRAL, beside, is_clean, measure};

/// Patches that are imaged before the answer is "unsure".
const MOST_LOOKS: usize = 3;

/// What came of working on the tip.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tending {
    /// Its images on spare ground gave no reason to touch it.
    LeftAlone(Verdict),
    Repaired,
}

pub fn is_bad(verdict: Verdict) -> bool {
    !matches!(verdict, Verdict::Sharp | Verdict::Unsure)
}

pub fn tip_in(measured: &Measurements) -> Tip {
    let unsure = || Tip { verdict: Verdict::Unsure, evidence: vec!["no topography".into()] };
    measured.topography.as_ref().map_or_else(unsure, |topography| topography.tip.clone())
}

pub fn words(Tip { verdict, evidence }: &Tip) -> String {
    match verdict {
        Verdict::Unsure => format!("The tip's state is unsure: {}.", evidence.join("; ")),
        _ => format!("The tip looks {verdict}: {}.", evidence.join("; ")),
    }
}

pub fn attempt_at(site: Point, rung: Action) -> Script {
    Script(vec![Step::Do(Action::Move(site)), Step::Do(rung)])
}

/// Where `check tip` looks.
pub fn patches_around(scan: ScanSettings) -> Vec<ScanSettings> {
    let patch = repair::patch(scan, scan.frame.center);
    SPIRAL.iter().map(|&(rightward, upward)| beside(patch, rightward, upward)).collect()
}

impl Crew<'_> {
    pub async fn check_tip(&mut self) -> Work {
        let here = self.here();
        self.opinion(here, &mut patches_around(here.settings.scan)).await.map(drop)
    }

    pub async fn condition_tip(&mut self, asked: Conditioning) -> Work {
        let here = self.here();
        let at = asked.at.map(|at| at + (here.tip - self.progress.stance.tip));
        let permitted = self.mandate.permitted()?;
        let recipe =
            Recipe::of(Conditioning { at, ..asked }, here.settings.bias, permitted.as_ref());
        if self.tend(here, &recipe, true, Purpose::Repair).await? != Tending::Repaired {
            let text = "The tip needed no conditioning, and was left alone.".into();
            self.mandate.record(FindingKind::Result, text, &[])?;
        }
        Ok(())
    }

    /// A tip that looks sharp on spare ground is never touched, and one that may be is touched only
    /// if it `is_suspect`. `target` has the frame to keep away from.
    pub async fn tend(
        &mut self,
        target: Stance,
        recipe: &Recipe,
        is_suspect: bool,
        purpose: Purpose,
    ) -> Work<Tending> {
        let spoiled = self.mandate.spoiled()?;
        let mut ground = repair::spare_ground(
            target.settings.scan,
            recipe.site,
            &spoiled,
            &self.progress.ground(self.tasks),
        );
        let (mut verdict, seen) = self.opinion(target, &mut ground).await?;
        if verdict == Verdict::Sharp || verdict == Verdict::Unsure && !is_suspect {
            return Ok(Tending::LeftAlone(verdict));
        }
        let flats = self.clean_flats(&seen)?.into_iter().map(|flat| flat.center);
        let sites: Vec<Point> = match recipe.site {
            Some(site) => vec![site],
            None => flats.chain(ground.iter().map(|patch| patch.frame.center)).collect(),
        };
        let may_at =
            |site| recipe.ladder.iter().any(|&rung| self.may(target, &attempt_at(site, rung)));
        let site = sites.iter().copied().find(|&site| may_at(site));

        let mut made = 0;
        while let Some(site) = site.filter(|_| made < recipe.attempts) {
            let is_allowed = |rung| self.may(target, &attempt_at(site, rung));
            let Some(rung) = repair::rung(&recipe.ladder, made, is_allowed) else { break };
            let took_effect = match self.attempt(target, &attempt_at(site, rung), purpose).await? {
                Attempt::Done(deed) => deed.has_changed_the_tip,
                // It may have been done. Whether another is needed is for the next image to say.
                Attempt::Broken(entries) if deed::sent_something_irreversible(&entries) => true,
                Attempt::Broken(_) => continue,
            };
            made += 1;
            if took_effect || made == recipe.attempts {
                verdict = self.opinion(target, &mut ground).await?.0;
            }
            if verdict == Verdict::Sharp {
                let attempts = counted(made as usize, "attempt", "attempts");
                let text =
                    format!("The tip was repaired in {attempts} at {site:.4}, the last `{rung}`.");
                self.mandate.record(FindingKind::Result, text, &[])?;
                return Ok(Tending::Repaired);
            }
        }
        let attempts = counted(made as usize, "attempt", "attempts");
        Err(Halt::failure(format!(
            "The tip is not repaired: the verdict is `{verdict}` after {attempts}, and no further one is allowed."
        )))
    }

    /// Images patches until one gives a verdict. That one moves to the front, for next time.
    async fn opinion(
        &mut self,
        stance: Stance,
        ground: &mut Vec<ScanSettings>,
    ) -> Work<(Verdict, Measurements)> {
        let spoiled = self.mandate.spoiled()?;
        ground.retain(|patch| is_clean(patch.frame, &spoiled));
        let (mut files, mut last) = (Vec::new(), None);
        for _ in 0..MOST_LOOKS.min(ground.len()) {
            let may_scan = |&patch: &_| self.may(stance.scanning(patch), &only(Action::Scan));
            let Some(first) = ground.iter().position(may_scan) else { break };
            ground.drain(..first);
            let picture = self.picture(stance.scanning(ground[0])).await?;
            let measured = measure(&picture).await?;
            files.push(picture.file);
            let is_decisive = tip_in(&measured).verdict != Verdict::Unsure;
            last = Some(measured);
            if is_decisive {
                break;
            }
            // It may show more with another tip, so it stays among the nearest.
            let nearest = MOST_LOOKS.min(ground.len());
            ground[..nearest].rotate_left(1);
        }
        let none = "The rules and bounds leave no clean ground on which to judge the tip.";
        let measured = last.ok_or_else(|| Halt::failure(none))?;
        let tip = tip_in(&measured);
        self.mandate.record(FindingKind::Tip, words(&tip), &files)?;
        Ok((tip.verdict, measured))
    }
}
