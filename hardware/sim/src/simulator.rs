//! The simulator as its users hold it. It runs no task while idle: the loop is brought up to date
//! whenever someone looks, and a task paces an activity only for as long as it lasts.

use std::sync::{Arc, Weak};

use drivers::nanonis::protocol::Request;
use parking_lot::Mutex;
use spm::{Clock, Seconds};
use tokio::sync::Notify;

use crate::Config;
use crate::activity::{Kind, Progress};
use crate::controller::{Controller, Refusal};
use crate::testing::Harness;

/// The steps computed at a stretch, well under a millisecond's work, so that a stop gets in.
const SLICE_STEPS: u32 = 1024;
/// The steps that a request computes on its way to an up-to-date answer.
const REQUEST_STEPS: u32 = 32;
const TICK: Seconds = Seconds(0.02);

/// A simulated Nanonis with an STM on Au(111). Clones share the one microscope.
#[derive(Clone)]
pub struct Simulator(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub clock: Arc<dyn Clock>,
    pub harness: Harness,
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
            clock,
            harness: Harness::default(),
            state: Mutex::new(State { controller, paced: false }),
            activity_ended: Notify::new(),
        }))
    }

    /// Hands `act` the controller as it is now.
    pub(crate) fn with<T>(&self, act: impl FnOnce(&mut Controller) -> T) -> T {
        self.locked(|state| {
            state.controller.advance(self.0.clock.now(), REQUEST_STEPS);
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
    while let Some(simulator) = shared.upgrade().map(Simulator) {
        let clock = Arc::clone(&simulator.0.clock);
        let progress = simulator.locked(|state| {
            let progress = state.controller.advance(clock.now(), SLICE_STEPS);
            state.paced = progress != Progress::Finished;
            progress
        });
        drop(simulator);
        match progress {
            Progress::Finished => return,
            Progress::Waiting => clock.sleep(TICK).await,
            Progress::Behind => tokio::task::yield_now().await,
        }
    }
}
