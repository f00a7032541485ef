//! Spells of trouble on the link, at seeded times that do not depend on who is talking.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_distr::Exp1;
use rand_pcg::Pcg64Mcg;
use spm::{Clock, Seconds, Timestamp};

use crate::{Config, Fault};

const LENGTH_S: Range<f64> = 1.0..20.0;
/// Every request of a spell meets the same one. With the first, connecting fails too.
const FAULTS: [Fault; 4] =
    [Fault::DropBefore, Fault::DropAfter, Fault::NoAnswer, Fault::Delay(Seconds(1.0))];

pub struct Outages {
    clock: Arc<dyn Clock>,
    start: Timestamp,
    schedule: Option<Mutex<Schedule>>,
}

struct Schedule {
    rng: Pcg64Mcg,
    mean_calm_s: f64,
    /// The present spell or the next, from the start.
    spell_s: Range<f64>,
    fault: Fault,
    over: u32,
}

impl Outages {
    pub fn new(config: Config, clock: Arc<dyn Clock>) -> Self {
        let schedule = config.conditions.link_life.map(|life| {
            let rng = Pcg64Mcg::seed_from_u64(!config.seed);
            let mut schedule =
                Schedule { rng, mean_calm_s: life.0, spell_s: 0.0..0.0, fault: FAULTS[0], over: 0 };
            schedule.plan();
            Mutex::new(schedule)
        });
        Self { start: clock.now(), clock, schedule }
    }

    /// What befalls a request now.
    pub fn fault(&self) -> Option<Fault> {
        self.now().0
    }

    /// The spells that have begun.
    pub fn count(&self) -> u32 {
        let (fault, over) = self.now();
        over + u32::from(fault.is_some())
    }

    fn now(&self) -> (Option<Fault>, u32) {
        let Some(mut schedule) = self.schedule.as_ref().map(Mutex::lock) else { return (None, 0) };
        let now_s = self.clock.now().duration_since(self.start).as_secs_f64();
        while now_s >= schedule.spell_s.end {
            schedule.over += 1;
            schedule.plan();
        }
        (schedule.spell_s.contains(&now_s).then_some(schedule.fault), schedule.over)
    }
}

impl Schedule {
    fn plan(&mut self) {
        let start_s = self.spell_s.end + self.mean_calm_s * self.rng.sample::<f64, _>(Exp1);
        self.spell_s = start_s..start_s + self.rng.random_range(LENGTH_S);
        self.fault = *FAULTS.choose(&mut self.rng).unwrap_or(&self.fault);
    }
}
