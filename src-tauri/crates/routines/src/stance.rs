//! The settings and the place that a script has come to, and the steps that lead back there.

use script::{Change, Placing, Script, Setting, Step};
use serde::{Deserialize, Serialize};
use spm::{Action, LockInChange, Meters, Point, ScanSettings, Settings, State};

use crate::tasks::every_step;

/// Closer than a move reads back to.
const SAME_PLACE: Meters = Meters(50e-12);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stance {
    pub settings: Settings,
    pub tip: Point,
}

/// The parts of a stance that a script depends on, besides the junction.
#[derive(Clone, Copy)]
pub struct Uses {
    pub frame: bool,
    pub place: bool,
}

impl Uses {
    pub const ALL: Self = Self { frame: true, place: true };

    pub fn of(script: &Script) -> Self {
        let steps = every_step(script);
        let frames = |step: &&Step| matches!(step, Step::Frame(_) | Step::Do(Action::Scan));
        let works_in_place = |step: &&Step| match step {
            _ if moves(step) => Some(false),
            Step::Spectrum { .. }
            | Step::ZSpectrum { .. }
            | Step::Pulse { .. }
            | Step::WithHeight { .. }
            | Step::Do(Action::Poke { .. } | Action::FeedbackOff) => Some(true),
            _ => None,
        };
        let place = steps.iter().find_map(works_in_place).unwrap_or(false);
        Self { frame: steps.iter().any(frames), place }
    }
}

fn moves(step: &Step) -> bool {
    matches!(
        step,
        Step::Do(Action::Move(_) | Action::Scan)
            | Step::Spectrum { placing: Placing { at: Some(_), .. }, .. }
    )
}

impl Stance {
    pub fn of(state: &State) -> Self {
        Self { settings: state.settings(), tip: state.readings.tip }
    }

    pub fn shifted(mut self, by: Point) -> Self {
        let center = &mut self.settings.scan.frame.center;
        (*center, self.tip) = (*center + by, self.tip + by);
        self
    }

    pub fn scanning(self, scan: ScanSettings) -> Self {
        Self { settings: Settings { scan, ..self.settings }, ..self }
    }

    /// What the script made of this stance, given the one that it left the instrument in.
    pub fn after(self, script: &Script, left: Self) -> Self {
        let (uses, moved) = (Uses::of(script), every_step(script).into_iter().any(moves));
        let tip = if moved { left.tip } else { self.tip };
        Self { tip, ..left }.scanning(if uses.frame { left } else { self }.settings.scan)
    }

    /// The script, after whatever steps lead here from `present`.
    pub fn then(&self, script: &Script, present: &Self) -> Script {
        Script([self.steps_from(present, Uses::of(script)), script.0.clone()].concat())
    }

    pub fn steps_from(&self, present: &Self, uses: Uses) -> Vec<Step> {
        let (wanted, has) = (self.settings, present.settings);
        let set = |setting, value| Step::Set(setting, Change::To(value));
        let lock_in = wanted.tuning.lock_in.zip(has.tuning.lock_in);
        let lock_in = lock_in.filter(|(wanted, has)| !has.about(wanted)).map(|(wanted, _)| {
            let (rms, frequency) = (Some(wanted.rms), Some(wanted.frequency));
            Step::Do(Action::LockIn(LockInChange { on: wanted.on, rms, frequency }))
        });
        let is_elsewhere = self.tip.distance_to(present.tip) > SAME_PLACE;
        let steps = [
            // The tip travels at the settings it has, which a scan has just proved fit for that.
            (uses.place && is_elsewhere).then_some(Step::Do(Action::Move(self.tip))),
            (!has.bias.about(wanted.bias)).then(|| set(Setting::Bias, wanted.bias.into())),
            (!has.setpoint.about(wanted.setpoint))
                .then(|| set(Setting::Setpoint, wanted.setpoint.into())),
            lock_in,
            (uses.frame && !has.scan.about(&wanted.scan))
                .then_some(Step::Do(Action::Frame(wanted.scan))),
        ];
        steps.into_iter().flatten().collect()
    }
}

/// What makes one instrument's junction, frame and place those of another.
pub fn script_to_reach(wanted: &State, present: &State) -> Script {
    Script(Stance::of(wanted).steps_from(&Stance::of(present), Uses::ALL))
}

pub fn only(action: Action) -> Script {
    Script(vec![Step::Do(action)])
}
