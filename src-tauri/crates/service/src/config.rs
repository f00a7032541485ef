//! What the operator chooses at start, and the parts that follow from it.

use std::path::PathBuf;
use std::sync::Arc;

use drivers::TokioClock;
use drivers::nanonis::Connector;
use journal::Journal;
use models::Model;
use models::encoders::Encoders;
use spm::Clock;

use crate::errors::failed;
use crate::{InstrumentSpec, ModelSpec, Settings};

#[derive(Clone, Debug)]
pub struct Config {
    pub data: PathBuf,
    pub instrument: InstrumentSpec,
    pub model: ModelSpec,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Works beside a writer, and writes to neither the data folder nor the instrument.
    Read,
    Write,
    /// For Stop and Withdraw when the data folder cannot be opened. Nothing is recorded.
    Emergency,
}

/// How the instrument is reached.
#[derive(Clone)]
pub enum Controller {
    Nanonis(Arc<dyn Connector>),
    /// With its serial port.
    RedPanda(String),
}

/// All that a [`crate::Service`] is made of. Tests bring their own.
#[derive(Clone)]
pub struct Parts {
    pub journal: Journal,
    pub access: Access,
    pub settings: Settings,
    pub clock: Arc<dyn Clock>,
    /// Names the instrument in runs and rules.
    pub address: String,
    pub controller: Controller,
    /// The host and first port to lock, of an instrument that another process could reach.
    pub shared_at: Option<(String, u16)>,
    pub model_spec: ModelSpec,
    pub model: Option<Arc<dyn Model>>,
    /// The models behind memory. Without them it works by words alone.
    pub encoders: Option<Encoders>,
}

pub fn default_data_folder() -> Option<PathBuf> {
    directories::ProjectDirs::from("", "", "Tipwright").map(|dirs| dirs.data_local_dir().to_owned())
}

impl TryFrom<Config> for Parts {
    type Error = api::Error;

    fn try_from(config: Config) -> Result<Self, api::Error> {
        let is_emergency = config.access == Access::Emergency;
        let settings =
            if is_emergency { Settings::default() } else { Settings::load(&config.data)? };
        Self::new(config, settings)
    }
}

impl Parts {
    pub(crate) fn new(config: Config, settings: Settings) -> Result<Self, api::Error> {
        let Config { data, instrument, model: model_spec, access } = config;
        let clock: Arc<dyn Clock> = Arc::new(TokioClock::new());
        let model = model_spec.open()?;
        let (address, controller, shared_at) = instrument.reach(&clock);
        let journal = match access {
            Access::Read => Journal::open_read_only(&data, clock.clone()),
            Access::Write => Journal::open(&data, clock.clone()),
            Access::Emergency => Journal::in_memory(&data, clock.clone()),
        };
        let journal = journal.map_err(failed)?;
        Ok(Self {
            journal,
            access,
            settings,
            clock,
            address,
            controller,
            shared_at,
            model_spec,
            model,
            encoders: Some(Encoders::new()),
        })
    }
}
