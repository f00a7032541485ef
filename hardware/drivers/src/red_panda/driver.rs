//! A Red Panda as an [`Instrument`].

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use parking_lot::Mutex;
use spm::{
    Action, ActionKind, Capabilities, Clock, Feedback, Identity, Instrument, InstrumentError,
    Measurement, Meters, Observer, Readings, Seconds, State,
};

use super::calibration::{Calibration, MIDDLE, Z_FARTHEST};
use super::job::Job;
use super::link::{Command, Link, Status};
use super::notebook::Notes;
use crate::SIMULATOR_NAME;
use crate::serial::in_turn;

const UNCALIBRATED: &str = "the Red Panda reports only converter counts, and settings.toml has no \
    [red_panda] calibration to turn them into lengths and currents. Until it has, the tip can only \
    be withdrawn";
const UNSET: &str = "the Red Panda has been reset, so its outputs start from unknown values. \
    Press Withdraw, or run `tipwright withdraw`: that retracts the tip and then zeroes the others";
const SAMPLES_OF_SETPOINT: usize = 15;

pub struct RedPanda {
    pub(super) link: Arc<tokio::sync::Mutex<Link>>,
    pub(super) clock: Arc<dyn Clock>,
    pub(super) orders: Arc<Orders>,
    /// `None` without a calibration.
    scaled: Option<(Calibration, Mutex<Notes>)>,
    notebook: Option<PathBuf>,
    identity: Identity,
}

/// What an action in progress and the calls that overtake it know of each other.
#[derive(Default)]
pub struct Orders {
    pub halts: AtomicU64,
    pub withdrawals: AtomicU64,
    pub busy: AtomicBool,
    pub scanning: AtomicBool,
    pub paused: AtomicBool,
}

impl RedPanda {
    /// Takes the port for itself, and only reads. Our simulator needs no `calibration`. The
    /// setpoint and the frame, which the board cannot report, are kept in the file `notebook`.
    pub async fn connect(
        port: &str,
        calibration: Option<Calibration>,
        notebook: Option<PathBuf>,
        clock: Arc<dyn Clock>,
    ) -> Result<Self, InstrumentError> {
        let link = Arc::new(tokio::sync::Mutex::new(Link::new(port)));
        let (simulated, mut statuses) = in_turn(&link, |link| {
            let read = |_| Ok(link.exchange(&[], Seconds(0.0))?.status);
            let statuses: Result<Vec<_>, InstrumentError> =
                (0..SAMPLES_OF_SETPOINT).map(read).collect();
            Ok((link.simulated == Some(true), statuses?))
        })
        .await?;
        let calibration = if simulated { Some(Calibration::SIMULATOR) } else { calibration };
        statuses.sort_by_key(|status| status.current.abs());
        let scaled = calibration.map(|calibration| {
            let mut notes = Notes::load(notebook.as_deref(), &calibration);
            notes.heed(statuses[SAMPLES_OF_SETPOINT / 2], &calibration);
            (calibration, Mutex::new(notes))
        });
        let only_withdraws = || Capabilities {
            actions: vec![ActionKind::Withdraw],
            channels: Vec::new(),
            scan_range: Meters(0.0),
            z_lowest: Meters(0.0),
            z_highest: Meters(0.0),
            envelope: None,
        };
        let capabilities = calibration.map_or_else(only_withdraws, |it| it.capabilities());
        let name = if simulated {
            format!("{SIMULATOR_NAME} (Red Panda)")
        } else {
            "Red Panda STM".into()
        };
        let identity = Identity { name, simulated, capabilities };
        Ok(Self { link, clock, orders: Arc::default(), scaled, notebook, identity })
    }

    async fn send(&self, commands: Vec<Command>) -> Result<Status, InstrumentError> {
        in_turn(&self.link, move |link| Ok(link.exchange(&commands, Seconds(0.0))?.status)).await
    }

    fn scaled(&self) -> Result<&(Calibration, Mutex<Notes>), InstrumentError> {
        self.scaled.as_ref().ok_or_else(|| InstrumentError::Unreachable(UNCALIBRATED.into()))
    }

    pub(super) fn state_of(&self, status: Status) -> Result<State, InstrumentError> {
        let (calibration, notes) = self.scaled()?;
        let (notes, Status { bias, z, spot, .. }) = (*notes.lock(), status);
        if [bias, z, spot.x, spot.y].contains(&0) {
            return Err(InstrumentError::Unreachable(UNSET.into()));
        }
        let is_noted =
            (calibration.bias_code(notes.bias) == bias, calibration.spot(notes.tip) == spot);
        let readings = Readings {
            bias: if is_noted.0 { notes.bias } else { calibration.bias(bias) },
            setpoint: notes.setpoint,
            current: calibration.current(status.current),
            z: calibration.z(z),
            feedback: match status.regulating {
                true => Feedback::On,
                false if z <= Z_FARTHEST => Feedback::Withdrawn,
                false => Feedback::Off,
            },
            tip: if is_noted.1 { notes.tip } else { calibration.point(spot.x, spot.y) },
            safe_tip: None,
            afm: false,
        };
        Ok(State {
            readings,
            scan: notes.scan,
            busy: status.approaching || self.orders.busy.load(SeqCst),
            tuning: spm::Tuning::default(),
        })
    }

    /// An output that was never written is zeroed once the tip is clear.
    pub(super) async fn retract(&self) -> Result<(), InstrumentError> {
        let status = self.send(vec![Command::Stop, Command::Z(Z_FARTHEST)]).await?;
        let outputs = [
            (status.bias, Command::Bias(MIDDLE)),
            (status.spot.x, Command::X(MIDDLE)),
            (status.spot.y, Command::Y(MIDDLE)),
        ];
        let unset: Vec<_> = outputs.into_iter().filter(|it| it.0 == 0).map(|it| it.1).collect();
        if status.z == Z_FARTHEST && !unset.is_empty() {
            self.send(unset).await?;
        }
        Ok(())
    }
}

impl Notes {
    /// Another program may have closed the loop. Its setpoint then shows only in the current.
    fn heed(&mut self, typical: Status, calibration: &Calibration) {
        let (seen, noted) = (typical.current.abs(), calibration.target(self.setpoint));
        if typical.regulating && typical.z_has_room() && (seen - noted).abs() > noted / 4 + 1 {
            self.setpoint = calibration.current(seen).max(calibration.envelope().least_setpoint);
        }
    }
}

#[async_trait::async_trait]
impl Instrument for RedPanda {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    async fn readings(&self) -> Result<Readings, InstrumentError> {
        Ok(self.state().await?.readings)
    }

    async fn state(&self) -> Result<State, InstrumentError> {
        self.state_of(self.send(Vec::new()).await?)
    }

    async fn perform(
        &self,
        action: Action,
        observer: &dyn Observer,
    ) -> Result<Option<Measurement>, InstrumentError> {
        if action == Action::Withdraw {
            return self.retract().await.map(|()| None);
        }
        let (calibration, notes) = self.scaled()?;
        calibration.envelope().admit(action).map_err(InstrumentError::Rejected)?;
        let before = *notes.lock();
        let outcome = Job::new(self, calibration, notes, observer).run(action).await;
        let after = *notes.lock();
        if let Some(file) = self.notebook.as_deref().filter(|_| after != before) {
            after.save(file);
        }
        outcome
    }

    async fn pause_scan(&self, paused: bool) -> Result<(), InstrumentError> {
        if paused && !self.orders.scanning.load(SeqCst) {
            return Err(InstrumentError::Rejected("no scan is running".to_owned()));
        }
        self.orders.paused.store(paused, SeqCst);
        // Answered once the piece that is under way has ended.
        self.send(Vec::new()).await.map(drop)
    }

    /// The firmware's own stop opens the loop, so it is kept for an approach of the firmware's.
    async fn halt(&self) -> Result<(), InstrumentError> {
        self.orders.halts.fetch_add(1, SeqCst);
        if self.send(Vec::new()).await?.approaching {
            self.retract().await?;
        }
        Ok(())
    }

    async fn withdraw(&self) -> Result<(), InstrumentError> {
        self.orders.withdrawals.fetch_add(1, SeqCst);
        self.retract().await
    }

    /// That takes no calibration.
    async fn proves_withdrawn(&self) -> bool {
        let status = self.send(Vec::new()).await;
        status.is_ok_and(|it| it.z == Z_FARTHEST && !it.regulating && !it.approaching)
    }
}
