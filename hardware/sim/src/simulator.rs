//! The simulator as its users hold it. It runs no task while idle: the loop is brought up to date
//! whenever someone looks, and a task paces an activity only for as long as it lasts.

use std::sync::{Arc, Weak};

use drivers::nanonis::protocol::Request;
use parking_lot::Mutex;
use spm::{Clock, Seconds};
use tokio::sync::Notify;

use crate::activity::{Kind, Progress};
use crate::controller::{Controller, Refusal};
use crate::testing::Faults;
use crate::{Config, Speed, Write};

/// The steps computed at a stretch, well under a millisecond's work, so that a stop gets in.
const SLICE_STEPS: u32 = 1024;
/// The steps that a request computes at top speed, where there is no catching up with the clock.
const REQUEST_STEPS: u32 = 32;
/// An activity is looked in on after this share of its age, within these bounds. Requests bring it
/// up to date in between, so a long scan needs few wake-ups.
const TICK_SHARE: f64 = 0.01;
const TICKS_S: (f64, f64) = (0.02, 0.5);

/// A simulated Nanonis with an STM. Clones share the one microscope.
#[derive(Clone)]
pub struct Simulator(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub clock: Arc<dyn Clock>,
    pub faults: Faults,
    /// `None` until someone asks, so that a long simulation does not grow.
    pub writes: Mutex<Option<Vec<Write>>>,
    request_steps: u32,
    state: Mutex<State>,
    activity_ended: Notify,
}

struct State {
    controller: Controller,
    /// Whether a task is pacing the activity in progress.
    paced: bool,
}

impl Simulator {
    pub fn new(config: Config, clock: Arc<dyn Clock>) -> Self {
        let controller = Controller::new(config, clock.now());
        Self(Arc::new(Shared {
            faults: Faults::new(config, clock.clone()),
            writes: Mutex::default(),
            clock,
            request_steps: if config.speed == Speed::Max { REQUEST_STEPS } else { SLICE_STEPS },
            state: Mutex::new(State { controller, paced: false }),
            activity_ended: Notify::new(),
        }))
    }

    /// Hands `act` the controller as it is now.
    pub(crate) fn with<T>(&self, act: impl FnOnce(&mut Controller) -> T) -> T {
        self.locked(|state| {
            state.controller.advance(self.0.clock.now(), self.0.request_steps);
            let outcome = act(&mut state.controller);
            if state.controller.activity().is_some() && !std::mem::replace(&mut state.paced, true) {
                tokio::spawn(pace(Arc::downgrade(&self.0)));
            }
            outcome
        })
    }

    fn locked<T>(&self, act: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.0.state.lock();
        let ended_before = state.controller.ended;
        let outcome = act(&mut state);
        if state.controller.ended != ended_before {
            self.0.activity_ended.notify_waiters();
        }
        outcome
    }

    /// Carries out a request, holds it for as long as a controller would, and gives the reply.
    pub(crate) async fn execute(&self, request: &Request) -> Result<Vec<u8>, Refusal> {
        let hold = Hold::of(request);
        let (holding, ended) = self.with(|controller| {
            controller.apply(request)?;
            let holding = hold.filter(|hold| controller.activity() == Some(hold.kind));
            Ok::<_, Refusal>((holding, controller.ended))
        })?;
        match holding {
            Some(Hold { timeout: Some(timeout), .. }) => tokio::select! {
                biased;
                () = self.activity_end(ended) => {}
                () = self.0.clock.sleep(timeout) => {}
            },
            Some(_) => self.activity_end(ended).await,
            None => {}
        }
        self.locked(|state| state.controller.reply(request))
    }

    async fn activity_end(&self, ended_before: u64) {
        let next_end = self.0.activity_ended.notified();
        if self.0.state.lock().controller.ended == ended_before {
            next_end.await;
        }
    }
}

/// The activity whose end a request's reply waits for.
#[derive(Clone, Copy)]
struct Hold {
    kind: Kind,
    timeout: Option<Seconds>,
}

impl Hold {
    fn of(request: &Request) -> Option<Self> {
        const FOREVER_MS: i32 = -1;
        let (kind, timeout_ms) = match request {
            Request::ScanWait(c) => (Kind::Scan, c.timeout_ms),
            Request::ShaperStart(c) if c.wait => (Kind::Poke, c.timeout_ms),
            Request::SweepStart(_) => (Kind::Sweep, FOREVER_MS),
            Request::ZSweepStart(_) => (Kind::ZSweep, FOREVER_MS),
            Request::PositionSet(c) if c.wait => (Kind::Move, FOREVER_MS),
            Request::BiasPulse(c) if c.wait => (Kind::Pulse, FOREVER_MS),
            Request::MotorStart(c) if c.wait => (Kind::Coarse, FOREVER_MS),
            _ => return None,
        };
        let timeout = (timeout_ms >= 0).then(|| Seconds(f64::from(timeout_ms) * 1e-3));
        Some(Self { kind, timeout })
    }
}

/// Keeps activities up with the clock until none is left, or the simulator is dropped.
async fn pace(shared: Weak<Shared>) {
    let (mut activity, mut age_s) = (None, 0.0);
    while let Some(simulator) = shared.upgrade().map(Simulator) {
        let clock = Arc::clone(&simulator.0.clock);
        let (progress, ended) = simulator.locked(|state| {
            let progress = state.controller.advance(clock.now(), SLICE_STEPS);
            state.paced = progress != Progress::Finished;
            (progress, state.controller.ended)
        });
        drop(simulator);
        if activity.replace(ended) != Some(ended) {
            age_s = 0.0;
        }
        match progress {
            Progress::Finished => return,
            Progress::Waiting => {
                let tick_s = (TICK_SHARE * age_s).clamp(TICKS_S.0, TICKS_S.1);
                age_s += tick_s;
                clock.sleep(Seconds(tick_s)).await;
            }
            Progress::Behind => tokio::task::yield_now().await,
        }
    }
}
