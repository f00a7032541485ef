//! Which instrument the operator chose.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use drivers::nanonis::Tcp;
use drivers::serial::Address;
use sim::{Simulator, Speed};
use spm::Clock;

use crate::Controller;

/// Quick enough to watch an image grow without waiting minutes for it.
const DEFAULT_SIM_SPEED: Speed = Speed::Times(15.0);

fn default_sim() -> sim::Config {
    sim::Config { speed: DEFAULT_SIM_SPEED, ..sim::Config::default() }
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

impl InstrumentSpec {
    /// The `address`, `controller` and `shared_at` of [`crate::Parts`]. Nothing is connected to yet.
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
