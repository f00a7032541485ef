//! Ways past the protocol, for tests: the truth, a log of writes, the panel's knobs and faults.
//! No request reaches any of this.

mod faults;
mod knobs;
mod writes;

use spm::{Meters, Observer, Point, Rows, Settings};

pub(crate) use self::faults::Faults;
pub use self::faults::{Fault, Occurrence};
pub use self::knobs::Knob;
pub use self::writes::Write;
use crate::physics::NM_PER_M;
use crate::{Simulator, TipState};

/// What no instrument could tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Truth {
    /// Whether the tip has ever hit the sample, other than in a poke.
    pub crashed: bool,
    pub tip: TipState,
    /// By pulses, pokes, crashes and chance.
    pub tip_changes: u32,
    /// From contact.
    pub gap: Meters,
    /// How far the sample has drifted: what was at `p` at the start is now at `p + drift`, but for
    /// creep and coarse moves.
    pub drift: Point,
    /// Where the tip is, with drift and creep, in the coordinates that the scanner had at the start.
    pub on_sample: Point,
    /// Where the scanner was told to put it.
    pub commanded: Point,
    /// The spells of trouble on the link that the conditions have brought so far.
    pub link_faults: u32,
    pub settings: Settings,
    /// Something is in progress, even if paused.
    pub busy: bool,
}

impl Simulator {
    pub fn truth(&self) -> Truth {
        self.with(|controller| {
            let junction = &controller.bench.junction;
            Truth {
                crashed: junction.crashes > 0,
                tip: junction.tip_state(),
                tip_changes: junction.tip_changes,
                gap: Meters(junction.gap_nm() / NM_PER_M),
                drift: junction.drifted().into(),
                on_sample: junction.on_sample().into(),
                commanded: junction.place().into(),
                link_faults: self.0.faults.outages.count(),
                settings: controller.settings(),
                busy: controller.activity().is_some(),
            }
        })
    }

    /// Changes the tip as chance does, with a jump in Z.
    pub fn change_tip(&self, state: TipState) {
        self.with(|controller| controller.bench.junction.change_tip(state));
    }

    /// Gives the tip a new apex, and leaves no sign of it in Z.
    pub fn set_tip(&self, state: TipState) {
        self.with(|controller| controller.bench.junction.set_tip(state));
    }

    /// Slides the sample sideways at once, as a knock might, and leaves the gap as it is.
    pub fn jolt(&self, by: Point) {
        self.with(|controller| controller.bench.junction.jolt(by.into()));
    }

    /// Whether a contaminated patch lies at this place of the scanner's now.
    pub fn is_contaminated(&self, at: Point) -> bool {
        self.with(|controller| controller.bench.junction.is_contaminated(at.into()))
    }

    /// Changes the product name in `Util.VersionGet`, so that it passes for a live instrument.
    pub fn rename(&self, product: &str) {
        self.with(|controller| product.clone_into(&mut controller.panel.product));
    }
}

/// For driving an instrument with no executor: it cancels nothing and looks at nothing.
pub struct Unwatched;

impl Observer for Unwatched {
    fn cancelled(&self) -> bool {
        false
    }

    fn rows(&self, _: Rows) {}
}
