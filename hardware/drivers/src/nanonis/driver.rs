//! A Nanonis controller as an [`Instrument`].

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use spm::{
    Action, ActionKind, Capabilities, Channels, Clock, Feedback, Finding, Identity, Instrument,
    InstrumentError, Measurement, Meters, Observer, Readings, ScanDirection, Seconds, State,
    Stored,
};
use strum::VariantArray;

use super::connector::Connector;
use super::job::Job;
use super::link::{KnownName, Link, in_doubt};
use super::patience::Patience;
use super::pause::ScanAccount;
use super::protocol::*;
use super::signals::Signals;
use super::state::{MODULATOR, Protection};
use crate::SIMULATOR_NAME;

const WITHDRAW_WITHIN: Seconds = Seconds(10.0);
const CONNECTION_ADVICE: &str = "Check that the Nanonis software is running, that its version and \
    licence include the TCP Programming Interface, and that three consecutive ports from this one \
    are enabled (System > Options; usually from 6501) and not held by another program";

/// A controller reached over three connections, so that no kind of traffic waits behind another.
pub struct Nanonis {
    /// Actions, which may hold it for as long as a sweep.
    pub(super) control: Link,
    /// Readings.
    pub(super) monitor: Link,
    /// Stopping, withdrawing and pausing. Nothing on it holds it for long.
    pub(super) safety: Link,
    pub(super) clock: Arc<dyn Clock>,
    pub(super) signals: Signals,
    pub(super) scan: Mutex<ScanAccount>,
    /// Counts halts and withdrawals, so that an action in progress can tell that one happened.
    pub(super) interruptions: AtomicU64,
    pub(super) protection: Mutex<Option<Protection>>,
    identity: Identity,
}

impl Nanonis {
    /// Proves all three connections and learns what the controller is, by reading only.
    pub async fn connect(
        connector: Arc<dyn Connector>,
        clock: Arc<dyn Clock>,
    ) -> Result<Self, InstrumentError> {
        let name = KnownName::default();
        let links = [0, 1, 2]
            .map(|offset| Link::spawn(connector.clone(), offset, clock.clone(), name.clone()));
        for link in &links {
            link.call(BiasGet {}).await.map_err(|error| {
                InstrumentError::Unreachable(format!("{error}. {CONNECTION_ADVICE}."))
            })?;
        }
        let [control, monitor, safety] = links;
        let signals = Signals::find(&control).await?;
        let identity = identify(&control, &signals, &name).await?;
        let (scan, interruptions, protection) = Default::default();
        Ok(Self {
            control,
            monitor,
            safety,
            clock,
            signals,
            scan,
            interruptions,
            protection,
            identity,
        })
    }

    /// The frame that the controller holds, row after row, with NaN where nothing is measured yet.
    pub async fn latest_heights_m(
        &self,
        direction: ScanDirection,
    ) -> Result<Vec<f32>, InstrumentError> {
        let grab = self.signals.z.grab(direction == ScanDirection::Forward);
        Ok(self.control.call(grab).await?.data.values)
    }

    /// Polls instead of asking the controller to wait, which would keep a halt off the connection.
    pub(super) async fn retract(&self) -> Result<(), InstrumentError> {
        let timeout_ms = (WITHDRAW_WITHIN.0 * 1e3) as i32;
        self.safety.call(Withdraw { wait: false, timeout_ms }).await?;
        let mut patience = Patience::new(&*self.clock);
        while self.safety.feedback_and_z().await.map_err(in_doubt)?.0 != Feedback::Withdrawn {
            patience.pause_within(WITHDRAW_WITHIN, "the tip is not withdrawn").await?;
        }
        Ok(())
    }
}

async fn identify(
    link: &Link,
    signals: &Signals,
    known: &KnownName,
) -> Result<Identity, InstrumentError> {
    let (name, simulated) = match link.call(VersionGet {}).await {
        Ok(version) => {
            (known.get_or_init(|| version.name()).clone(), version.product == SIMULATOR_NAME)
        }
        Err(error) => {
            tracing::info!(%error, "the controller did not give its version, so it counts as live");
            ("Nanonis (version unknown)".to_owned(), false)
        }
    };
    let range = link.call(PiezoRangeGet {}).await?;
    let limits = link.call(ZLimitsGet {}).await?;
    let mut actions = ActionKind::VARIANTS.to_vec();
    if !link.call(ControllersGet {}).await?.regulates_current() {
        actions.retain(|kind| *kind != ActionKind::Setpoint);
    }
    let optional = [
        (ActionKind::LockIn, lacks(link, ModulationGet { modulator: MODULATOR }).await?),
        (ActionKind::Gain, lacks(link, GainsGet {}).await?),
        (ActionKind::SafeTip, lacks(link, SafeTipGet {}).await?),
        (ActionKind::ZSpectrum, lacks(link, ZSweepStatusGet {}).await?),
    ];
    actions.retain(|&kind| !optional.contains(&(kind, true)));
    let capabilities = Capabilities {
        actions,
        channels: signals.of(Channels::all()).map(|signal| signal.channel.clone()).collect(),
        scan_range: Meters(range.x_m.min(range.y_m).into()),
        z_lowest: Meters(limits.low_m.into()),
        z_highest: Meters(limits.high_m.into()),
        envelope: None,
    };
    Ok(Identity { name, simulated, capabilities })
}

/// Whether the release or the licence lacks a command. A module that is only closed can be opened.
async fn lacks(link: &Link, probe: impl Command) -> Result<bool, InstrumentError> {
    match link.call_if_open(probe).await {
        Ok(_) => Ok(false),
        Err(InstrumentError::Rejected(why)) => {
            tracing::info!(why, "a feature is switched off");
            Ok(true)
        }
        Err(error) => Err(error),
    }
}

#[async_trait::async_trait]
impl Instrument for Nanonis {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    async fn readings(&self) -> Result<Readings, InstrumentError> {
        self.polled_readings().await
    }

    async fn state(&self) -> Result<State, InstrumentError> {
        let state = self.state_on(&self.monitor).await?;
        Ok(State { busy: state.busy || self.scan.lock().paused, ..state })
    }

    async fn stored(&self) -> Result<Stored, InstrumentError> {
        self.stored_settings().await
    }

    async fn examine(&self) -> Vec<Finding> {
        self.findings().await
    }

    async fn perform(
        &self,
        action: Action,
        observer: &dyn Observer,
    ) -> Result<Option<Measurement>, InstrumentError> {
        Job::new(self, observer).run(action).await
    }

    async fn pause_scan(&self, paused: bool) -> Result<(), InstrumentError> {
        if paused { self.pause().await } else { self.resume().await }
    }

    /// Tries every stop whatever becomes of the others, and reports the first that failed.
    async fn halt(&self) -> Result<(), InstrumentError> {
        self.interruptions.fetch_add(1, Ordering::SeqCst);
        let link = &self.safety;
        let scan = link.call_if_open(ScanAction { verb: ScanVerb::Stop, upward: false }).await;
        let sweep = link.call_if_open(SweepStop {}).await;
        let z_sweep = link.call_if_present(ZSweepStop {}).await.map(drop);
        let travel = link.call_if_open(MoveStop {}).await;
        let approach = link.call_if_open(ApproachSet { on: ShortBool(false) }).await;
        let motor = link.call_if_open(MotorStop {}).await;
        scan.and(sweep).and(z_sweep).and(travel).and(approach).and(motor)
    }

    async fn withdraw(&self) -> Result<(), InstrumentError> {
        self.interruptions.fetch_add(1, Ordering::SeqCst);
        self.retract().await
    }
}
