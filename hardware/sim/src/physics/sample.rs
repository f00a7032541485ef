//! The sample as the scanner meets it: a crystal, slightly tilted, with the marks left on it.

use std::collections::VecDeque;

use super::crystal::{Crystal, Sight};
use super::{Place, Surface};

/// The rise per nanometre of x and of y: about 0.1°, as is left after correcting the slope.
const TILT: Place = Place::new(1.6e-3, 0.9e-3);
/// Debris is no steeper than the clean surface's worst, so what is safe there is safe on it.
const MOUND_SLOPE: f64 = 0.16;
const CRATER_SLOPE: f64 = 0.5;
const MARK_ROUNDING_NM: f64 = 1.2;
/// No mark reaches further: its flanks have met the terraces long before.
const MARK_REACH_NM: f64 = 25.0;
/// The oldest are forgotten beyond this, which bounds the cost of a pixel.
const MOST_MARKS: usize = 400;

pub struct Sample {
    crystal: Crystal,
    /// Where on the crystal the coarse motor has put the scanner's origin.
    offset: Place,
    marks: VecDeque<Mark>,
}

/// A rounded cone that stands on the surface, or is cut into it.
struct Mark {
    centre: Place,
    apex_nm: f64,
    is_crater: bool,
}

impl Sample {
    pub fn new(surface: Surface, seed: u64) -> Self {
        let crystal = Crystal::new(surface, seed);
        Self { crystal, offset: Place::default(), marks: VecDeque::new() }
    }

    pub fn surface(&self) -> Surface {
        self.crystal.surface
    }

    pub fn is_contaminated(&self, at: Place) -> bool {
        self.crystal.is_contaminated(at + self.offset)
    }

    /// See [`Crystal::height_nm`].
    pub fn height_nm(&self, at: Place, sight: Sight) -> f64 {
        let on_crystal = at + self.offset;
        let clean_nm = self.crystal.height_nm(on_crystal, sight);
        let marked_nm = self
            .marks
            .iter()
            .fold(clean_nm, |ground_nm, mark| mark.applied_nm(ground_nm, on_crystal - mark.centre));
        marked_nm + TILT.dot(at)
    }

    /// Leaves a mound of this height, or a crater if it is negative.
    pub fn mark(&mut self, at: Place, height_nm: f64) {
        if self.marks.len() == MOST_MARKS {
            self.marks.pop_front();
        }
        let centre = at + self.offset;
        let apex_nm = self.crystal.terrace_nm(centre) + height_nm;
        self.marks.push_back(Mark { centre, apex_nm, is_crater: height_nm < 0.0 });
    }

    pub fn slide(&mut self, by: Place) {
        self.offset = self.offset + by;
    }
}

impl Mark {
    fn applied_nm(&self, ground_nm: f64, from_centre: Place) -> f64 {
        let squared_nm2 = from_centre.dot(from_centre);
        if squared_nm2 > MARK_REACH_NM * MARK_REACH_NM {
            return ground_nm;
        }
        let run_nm = (squared_nm2 + MARK_ROUNDING_NM * MARK_ROUNDING_NM).sqrt() - MARK_ROUNDING_NM;
        if self.is_crater {
            ground_nm.min(self.apex_nm + CRATER_SLOPE * run_nm)
        } else {
            ground_nm.max(self.apex_nm - MOUND_SLOPE * run_nm)
        }
    }
}
