//! Wires the parts together: [`Request`]s in, [`Response`]s and [`Event`]s out.
//! The window, the command line and the tests all go through [`Service`].

mod archive;
mod config;
mod connection;
mod desk;
mod devices;
mod doctor;
mod errors;
mod gallery;
mod model_spec;
mod night;
mod orders;
mod provider;
mod remember;
mod reopen;
mod rules;
mod runs;
mod settings;
mod setup;
mod sleep;
mod working;

use std::sync::Arc;

use api::{Error, Event, Request, Response, RunDetail, Snapshot};
use journal::{Change, Journal};
use memory::Memory;
use safety::{Controls, Rulebook};
use tokio::sync::broadcast;

pub use self::config::{Access, Config, Controller, InstrumentSpec, Parts, default_data_folder};
use self::connection::Line;
use self::desk::Desk;
pub use self::devices::{ListedDevice, RedPandaSettings};
use self::errors::failed;
pub use self::model_spec::ModelSpec;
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
    housekeeping: remember::Housekeeping,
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

    /// A receiver that lags must ask for a [`Request::Snapshot`].
    pub fn subscribe(&self) -> broadcast::Receiver<Event> {
        self.core().desk.subscribe()
    }

    /// The work goes on if this future is dropped: no front end can abandon a run or a stop.
    pub async fn handle(&self, request: Request) -> Result<Response, Error> {
        let answered = tokio::spawn(self.clone().serve(request)).await;
        let result = answered.map_err(|panic| failed(format!("Tipwright has a fault: {panic}")))?;
        result.inspect_err(|error| tracing::warn!(%error, "a request failed"))
    }
}

impl Core {
    fn new(parts: Parts, earlier: Option<&Desk>) -> Result<Self, Error> {
        let journal = &parts.journal;
        let level = journal.value(APPROVAL_LEVEL).map_err(failed)?;
        let level = level.map_or(Ok(api::ApprovalLevel::default()), |name| name.parse());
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
            housekeeping: remember::Housekeeping::default(),
            rest: sleep::Rest::default(),
            tenure: reopen::Tenure::default(),
            parts,
            desk,
            controls,
        })
    }

    async fn dispatch(self: &Arc<Self>, request: Request) -> Result<Response, Error> {
        let done = |()| Response::Done;
        match request {
            Request::Snapshot => {
                self.off_thread(Self::snapshot).await.map(Box::new).map(Response::Snapshot)
            }
            Request::Connect => self.executor().await.map(drop).map(done),
            Request::NextFrame => {
                let state = self.executor().await?.instrument().state().await.map_err(failed)?;
                Ok(Response::Frame(state.scan.frame))
            }
            Request::LoadModel => self.load_model().await.map(done),

            Request::Say { text, mode } => self.say(&text, mode).await.map(Response::Finished),
            Request::Do { script, suspend } => {
                self.run_script(&script, &suspend).await.map(Response::Finished)
            }
            Request::DryRun { script, suspend } => {
                self.dry_run(&script, &suspend).await.map(Response::Plan)
            }
            Request::Answer { question, answer } => self.desk.answer(question, answer).map(done),
            Request::Pause => self.pause().map(done),
            Request::Resume => self.resume().map(done),
            Request::Stop => self.stop().await.map(Response::Verified),
            Request::Withdraw => self.withdraw().await.map(Response::Verified),
            Request::Shutdown => self.shut_down().await.map(done),
            Request::Recover => self.recover().await.map(Response::Finished),
            Request::DismissRecovery => self.dismiss_recovery().map(done),
            Request::SetApprovalLevel(level) => {
                self.journal().set_value(APPROVAL_LEVEL, &level.to_string()).map_err(failed)?;
                self.desk.emit(Event::ApprovalLevel(level));
                Ok(Response::Done)
            }

            Request::Runs { before, limit } => {
                let runs =
                    self.off_thread(move |core| core.journal().runs(before, limit).map_err(failed));
                runs.await.map(Response::Runs)
            }
            Request::Run(id) => {
                self.off_thread(move |core| core.detail(id)).await.map(Response::Run)
            }

            Request::Rules => self.rules().map(Response::Rules),
            Request::ReviewRule { rule } => {
                self.off_thread(move |core| core.review_rule(&rule)).await.map(Response::Review)
            }
            Request::AddRule { rule, scope } => self.add_rule(&rule, scope).map(Response::Rules),
            Request::ConfirmRule { id, scope } => self.confirm_rule(id, scope).map(Response::Rules),
            Request::RemoveRule(id) => self.remove_rule(id).await.map(Response::Rules),
            Request::EditRule { id, rule, scope } => {
                self.edit_rule(id, &rule, scope).await.map(Response::Rules)
            }
            Request::ImportRules { text } => self.import_rules(&text).map(Response::Rules),
            Request::ExportRules => self.rulebook.export().map_err(failed).map(Response::Text),

            Request::MemoryStats => self.memory_stats().await.map(Response::Memory),
            Request::Compress => self.compress().await.map(Response::Compressed),
            Request::UndoCompression => self.undo_compression().await.map(Response::Compressed),
            Request::Context => self
                .off_thread(|core| core.memory.context().map_err(failed))
                .await
                .map(Response::Text),
            Request::Recall { query, limit } => {
                self.recall(&query, limit).await.map(Response::Hits)
            }
            Request::Search { query, filter, limit } => {
                self.search(&query, filter, limit).await.map(Response::Hits)
            }
            Request::Working(request) => self.working(request).await,
            Request::LongTerm(request) => self.long_term(request).await,
            Request::Device(request) => self.devices(request).await,
            Request::Doctor(request) => self.doctor(request).await,
            Request::Gallery(request) => self.gallery(request).await,
            Request::Night(request) => self.night(request).await,
            Request::Provider(request) => self.provider(request).await,
            Request::Setup(request) => self.setup(request).await,
            Request::Archive(request) => self.archive(request).await,
        }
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

    fn detail(&self, id: api::RunId) -> Result<RunDetail, Error> {
        let run = self.journal().run(id).map_err(failed)?;
        let run = run.ok_or_else(|| errors::usage(format!("There is no run {id}.")))?;
        Ok(RunDetail { run, entries: self.journal().entries(id).map_err(failed)? })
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
