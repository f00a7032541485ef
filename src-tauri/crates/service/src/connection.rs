//! Connecting to the instrument when it is first needed, as its only driver.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::sync::Arc;

use api::{Connection, Error, Event};
use drivers::nanonis::Nanonis;
use safety::{Executor, Place, Station};
use spm::Instrument;
use tokio::sync::OnceCell;
use tokio_util::task::AbortOnDropHandle;

use crate::errors::failed;
use crate::{Controller, Core};

/// The driver's control, monitoring and stop connections.
const PORTS: u16 = 3;

pub type Line = OnceCell<Connected>;

pub struct Connected {
    executor: Arc<Executor>,
    _watchdog: Option<AbortOnDropHandle<()>>,
    _locks: Vec<File>,
}

impl Core {
    /// A failure is not remembered: the next call tries again.
    pub(crate) async fn executor(&self) -> Result<&Executor, Error> {
        match self.line.get_or_try_init(|| self.connect()).await {
            Ok(connected) => Ok(&connected.executor),
            Err(error) => {
                self.desk.emit(Event::Connection(Connection::Lost(error.message.clone())));
                Err(error)
            }
        }
    }

    pub(crate) fn executor_if_connected(&self) -> Option<&Executor> {
        self.line.get().map(|connected| &*connected.executor)
    }

    pub(crate) fn place(&self) -> Place<'_> {
        let address = &self.parts.address;
        let simulated = self.executor_if_connected().map(|it| it.instrument().identity().simulated);
        Place { address, simulated: simulated.or((address == safety::SIMULATOR).then_some(true)) }
    }

    pub(crate) fn events(&self) -> safety::Events {
        let desk = self.desk.clone();
        Arc::new(move |event| desk.emit(event))
    }

    async fn connect(&self) -> Result<Connected, Error> {
        let parts = &self.parts;
        if parts.settings.damage.is_some() {
            return Err(failed("The settings cannot be read. Put them right under Settings."));
        }
        let locks = match &parts.shared_at {
            Some((host, port)) => lock(host, *port, &parts.address).await?,
            None => Vec::new(),
        };
        let driver: Arc<dyn Instrument> = match &parts.controller {
            Controller::Nanonis(connector) => Arc::new(
                Nanonis::connect(connector.clone(), parts.clock.clone()).await.map_err(failed)?,
            ),
            Controller::RedPanda(port) => Arc::new(self.red_panda(port).await?),
        };
        let identity = driver.identity().clone();
        let writes = self.may_write();
        if writes && !identity.simulated {
            parts.journal.mark_rules_met_hardware().map_err(failed)?;
        }
        tracing::info!(address = parts.address, identity.name, identity.simulated, "connected");
        self.desk.emit(Event::Connection(Connection::Connected(identity)));
        let executor = Arc::new(Executor::new(Station {
            instrument: driver,
            devices: self.rack().clone(),
            address: parts.address.clone(),
            clock: parts.clock.clone(),
            journal: parts.journal.clone(),
            rulebook: self
                .rulebook
                .clone()
                .with_range_stated(parts.settings.is_preamp_range_stated),
            controls: self.controls.clone(),
            events: self.events(),
        }));
        let watchdog = writes.then(|| tokio::spawn(safety::watch(executor.clone())));
        Ok(Connected { executor, _watchdog: watchdog.map(AbortOnDropHandle::new), _locks: locks })
    }
}

/// Locks each address that the name stands for, so that two spellings of one host collide.
async fn lock(host: &str, port: u16, address: &str) -> Result<Vec<File>, Error> {
    let resolved = tokio::net::lookup_host((host, port)).await;
    let resolved = resolved.map_err(|error| failed(format!("Cannot find {host}: {error}.")))?;
    let hosts: std::collections::BTreeSet<String> =
        resolved
            .map(|socket| socket.ip())
            .map(|ip| {
                if ip.is_loopback() { "loopback".into() } else { ip.to_string().replace(':', "-") }
            })
            .collect();
    let names = hosts
        .iter()
        .flat_map(|host| (0..PORTS).map(move |n| format!("tipwright-{host}-{}.lock", port + n)));
    let take = |name: String| {
        let path = machine_wide_folder().join(name);
        let cannot = |error| failed(format!("Cannot lock {}: {error}.", path.display()));
        // Another user's file can be locked though it cannot be written.
        let file = File::open(&path).or_else(|_| File::create(&path)).map_err(cannot)?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::Error(error)) => Err(cannot(error)),
            Err(TryLockError::WouldBlock) => {
                Err(failed(format!("Another Tipwright is driving {address}. Close it first.")))
            }
        }
    };
    names.map(take).collect()
}

/// Not the temporary folder, which may differ between users and between shells.
fn machine_wide_folder() -> PathBuf {
    match std::env::var_os("ProgramData") {
        Some(folder) if cfg!(windows) => folder.into(),
        _ => "/tmp".into(),
    }
}
