//! What the operator chooses at start, and the parts that follow from it.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use drivers::TokioClock;
use drivers::nanonis::{Connector, Tcp};
use drivers::serial::Address;
use journal::Journal;
use models::Model;
use models::encoders::Encoders;
use sim::{Simulator, Speed};
use spm::Clock;

use crate::errors::failed;
use crate::{ModelSpec, Settings};

/// Quick enough to watch an image grow without waiting minutes for it.
const DEFAULT_SIM_SPEED: Speed = Speed::Times(15.0);

fn default_sim() -> sim::Config {
    sim::Config { speed: DEFAULT_SIM_SPEED, ..sim::Config::default() }
}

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

#[derive(Clone, Debug, PartialEq)]
pub enum InstrumentSpec {
    Sim(sim::Config),
    Nanonis {
        host: String,
        port: u16,
    },
    /// The port of a Red Panda.
    Serial(String),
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

impl InstrumentSpec {
    /// The `address`, `controller` and `shared_at` of [`Parts`]. Nothing is connected to yet.
    pub(crate) fn reach(
        &self,
        clock: &Arc<dyn Clock>,
    ) -> (String, Controller, Option<(String, u16)>) {
        match self {
            &Self::Sim(config) => {
                let simulator = Simulator::new(config, clock.clone());
                (safety::SIMULATOR.to_owned(), Controller::Nanonis(Arc::new(simulator)), None)
            }
            Self::Nanonis { host, port } => (
                self.to_string(),
                Controller::Nanonis(Arc::new(Tcp::new(host, *port))),
                Some((host.clone(), *port)),
            ),
            // Opening the port locks it.
            Self::Serial(port) => (self.to_string(), Controller::RedPanda(port.clone()), None),
        }
    }
}

impl Default for InstrumentSpec {
    fn default() -> Self {
        Self::Sim(default_sim())
    }
}

impl FromStr for InstrumentSpec {
    type Err = String;

    fn from_str(spec: &str) -> Result<Self, String> {
        match spec.split_once(':') {
            None if spec == safety::SIMULATOR => Ok(Self::default()),
            Some((safety::SIMULATOR, options)) => default_sim()
                .with_options(options)
                .map(Self::Sim)
                .map_err(|error| format!("{error}")),
            Some(("serial", _)) => match spec.parse() {
                Ok(Address::Serial(port)) => Ok(Self::Serial(port)),
                _ => Err("expected serial://DEVICE; `tipwright ports` lists them".into()),
            },
            Some(("nanonis", rest)) => {
                let parts = rest
                    .strip_prefix("//")
                    .and_then(|rest| rest.trim_end_matches('/').rsplit_once(':'));
                let (host, port) = parts
                    .filter(|(host, _)| !host.is_empty())
                    .ok_or("expected nanonis://HOST:PORT")?;
                let port = port.parse().ok().filter(|port| (1..=u16::MAX - 2).contains(port));
                let host = host.trim_matches(['[', ']']).to_lowercase();
                Ok(Self::Nanonis {
                    host,
                    port: port.ok_or("the port must be a number from 1 to 65533")?,
                })
            }
            _ => Err("expected sim, sim:OPTIONS, nanonis://HOST:PORT or serial://DEVICE".into()),
        }
    }
}

impl fmt::Display for InstrumentSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sim(config) if *config == default_sim() => f.write_str("sim"),
            Self::Sim(config) => write!(f, "sim:{}", config.options_beyond(&default_sim())),
            Self::Serial(port) => Address::Serial(port.clone()).fmt(f),
            Self::Nanonis { host, port } if host.contains(':') => {
                write!(f, "nanonis://[{host}]:{port}")
            }
            Self::Nanonis { host, port } => write!(f, "nanonis://{host}:{port}"),
        }
    }
}
