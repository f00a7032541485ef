//! Wires the parts together: [`api::Request`]s in, [`api::Response`]s and [`Event`]s out.
//! The window, the command line and the tests all go through [`Service`].

mod archive;
mod compression;
mod config;
mod connection;
mod desk;
mod devices;
mod dispatch;
mod doctor;
mod errors;
mod gallery;
mod instrument_spec;
mod model_spec;
mod new_file;
mod night;
mod orders;
mod progress;
mod provider;
mod recall;
mod reopen;
mod rules;
mod runs;
mod settings;
mod setup;
mod sleep;
mod working;

use std::sync::Arc;

use api::{ApprovalLevel, Error, Event, Run, RunDetail, RunId, Snapshot};
use journal::{Change, Journal};
use memory::Memory;
use safety::{Controls, Rulebook};
use tokio::sync::broadcast;

pub use self::config::{Access, Config, Controller, Parts, default_data_folder};
use self::connection::Line;
use self::desk::Desk;
pub use self::devices::{ListedDevice, RedPandaSettings};
use self::errors::{failed, usage};
pub use self::instrument_spec::InstrumentSpec;
pub use self::model_spec::ModelSpec;
pub use self::new_file::write_new_file;
pub use self::night::{Host, HurriedClock};
pub use self::settings::{Choices, Settings};

const APPROVAL_LEVEL: &str = "approval_level";

/// A handle to one data folder, one instrument and one model. Clones share them.
#[derive(Clone)]
pub struct Service(Arc<parking_lot::Mutex<Arc<Core>>>);

/// All that lasts until the settings change.
struct Core {
    parts: Parts,
    desk: Arc<Desk>,
    controls: Controls,
    rulebook: Rulebook,
    memory: Memory,
    line: Line,
    shelf: devices::Shelf,
    /// Held for the length of a run.
    turn: Arc<tokio::sync::Mutex<()>>,
    inbox: agent::Inbox,
    housekeeping: compression::Housekeeping,
    rest: sleep::Rest,
    tenure: reopen::Tenure,
}

impl Service {
    /// Opens the data folder. The instrument and the model wait until they are needed.
    pub fn open(config: Config) -> Result<Self, Error> {
        Self::on_the_desktop(config.try_into()?)
    }

    pub fn assemble(parts: Parts) -> Result<Self, Error> {
        Ok(Self(Arc::new(Arc::new(Core::new(parts, None)?).into())))
    }

    fn on_the_desktop(parts: Parts) -> Result<Self, Error> {
        Ok(Self::assemble(parts)?.hosted_by(Arc::new(night::Desktop)))
    }

    fn core(&self) -> Arc<Core> {
        self.0.lock().clone()
    }

    /// A receiver that lags must ask for a [`api::Request::Snapshot`].
    pub fn subscribe(&self) -> broadcast::Receiver<Event> {
        self.core().desk.subscribe()
    }
}

impl Core {
    fn new(parts: Parts, earlier: Option<&Desk>) -> Result<Self, Error> {
        let journal = &parts.journal;
        let level = journal.value(APPROVAL_LEVEL).map_err(failed)?;
        let level = level.map_or(Ok(ApprovalLevel::default()), |name| name.parse());
        let controls = Controls::default();
        let mut desk = Desk::new(level.map_err(failed)?, controls.clone(), journal.folder());
        earlier.into_iter().for_each(|earlier| desk.take_over(earlier));
        let desk = Arc::new(desk);
        let (listener, onlooker) = (desk.clone(), desk.clone());
        journal.on_change(move |change| {
            listener.emit(match change {
                Change::Entry(entry) => Event::Entry(entry),
                Change::Run(run) => Event::Run(run),
                Change::Rules => Event::RulesChanged,
            });
        });
        Ok(Self {
            rulebook: Rulebook::new(journal.clone(), parts.settings.preamp_range),
            memory: Memory::new(
                journal.clone(),
                parts.settings.budget_tokens,
                parts.encoders.clone(),
            )
            .telling(move |event| onlooker.emit(event)),
            line: Line::default(),
            shelf: devices::Shelf::default(),
            turn: Arc::default(),
            inbox: agent::Inbox::default(),
            housekeeping: compression::Housekeeping::default(),
            rest: sleep::Rest::default(),
            tenure: reopen::Tenure::default(),
            parts,
            desk,
            controls,
        })
    }

    fn journal(&self) -> &Journal {
        &self.parts.journal
    }

    fn snapshot(&self) -> Result<Snapshot, Error> {
        let Parts { address, model_spec, .. } = &self.parts;
        let (recovery, live) = (self.recovery()?, self.desk.live());
        Ok(Snapshot {
            instrument: address.clone(),
            connection: live.connection,
            model: model_spec.name().to_owned(),
            model_is_remote: model_spec.is_remote(),
            model_state: live.model,
            activity: live.activity,
            question: live.question,
            recovery,
            approval_level: live.approval_level,
            data_folder: self.journal().folder().display().to_string(),
        })
    }

    fn find_run(&self, id: RunId) -> Result<Run, Error> {
        let run = self.journal().run(id).map_err(failed)?;
        run.ok_or_else(|| usage(format!("There is no run {id}.")))
    }

    fn detail(&self, id: RunId) -> Result<RunDetail, Error> {
        let run = self.find_run(id)?;
        Ok(RunDetail { run, entries: self.journal().entries(id).map_err(failed)? })
    }

    fn set_approval_level(&self, level: ApprovalLevel) -> Result<(), Error> {
        self.journal().set_value(APPROVAL_LEVEL, &level.to_string()).map_err(failed)?;
        self.desk.emit(Event::ApprovalLevel(level));
        Ok(())
    }

    fn may_write(&self) -> bool {
        self.parts.access == Access::Write
    }

    fn insist_on_writing(&self) -> Result<(), Error> {
        self.may_write()
            .then_some(())
            .ok_or_else(|| usage("The data folder is open for reading only."))
    }

    /// Keeps work that grows with the journal off the threads that serve Stop.
    async fn off_thread<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let core = self.clone();
        tokio::task::spawn_blocking(move || work(&core)).await.map_err(failed)?
    }
}
