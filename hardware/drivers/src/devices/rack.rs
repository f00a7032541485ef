//! All the devices of a bench, each polled on a task of its own.

use std::sync::Arc;

use parking_lot::Mutex;
use spm::device::{
    DeviceReading, DeviceSetting, DeviceState, DeviceWrite, Devices, Level, Surroundings, Written,
};
use spm::{Clock, InstrumentError, Seconds, Timestamp};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use super::Profile;
use super::conversation::Conversation;
use super::profile::Setting;
use super::values::Round;
use crate::SIMULATOR_NAME;
use crate::serial::{Address, in_turn};

/// On top of a profile's own times, for a computer that is busy.
const SLACK: Seconds = Seconds(2.0);

/// A device as the operator has listed it.
#[derive(Clone, Debug)]
pub struct Listing {
    pub name: String,
    pub address: Address,
    pub profile_name: String,
    /// Or why it cannot be had, which then stands as the device's problem.
    pub profile: Result<Profile, String>,
}

pub struct Rack {
    clock: Arc<dyn Clock>,
    devices: Mutex<Vec<(Arc<Device>, JoinHandle<()>)>>,
    /// Told of each round of readings.
    listener: Arc<dyn Fn(DeviceState) + Send + Sync>,
}

struct Device {
    line: Result<Line, String>,
    latest: watch::Sender<Latest>,
}

struct Line {
    profile: Arc<Profile>,
    conversation: Arc<tokio::sync::Mutex<Conversation>>,
}

struct Latest {
    state: DeviceState,
    /// When the readings in `state` were taken, and how long that took.
    read: Option<(Timestamp, Seconds)>,
}

impl Rack {
    pub fn new(clock: Arc<dyn Clock>, listener: Arc<dyn Fn(DeviceState) + Send + Sync>) -> Self {
        Self { clock, devices: Mutex::default(), listener }
    }

    /// Starts polling it. Must be called within the runtime.
    pub fn insert(&self, listing: Listing) {
        let device = Arc::new(Device::new(listing));
        let (polled, clock, listener) = (device.clone(), self.clock.clone(), self.listener.clone());
        let polling = tokio::spawn(async move {
            loop {
                polled.poll(&*clock).await;
                listener(polled.state(clock.now()));
                let Ok(line) = &polled.line else { return };
                clock.sleep(Seconds(line.profile.exchange.poll_ms as f64 * 1e-3)).await;
            }
        });
        self.devices.lock().push((device, polling));
    }

    /// Returns once its port is free.
    pub async fn remove(&self, name: &str) {
        let is_it = |(device, _): &mut (Arc<Device>, _)| device.latest.borrow().state.name == name;
        let removed: Vec<_> = self.devices.lock().extract_if(.., is_it).collect();
        for (device, polling) in removed {
            polling.abort();
            // It can only have been cancelled or have ended.
            let _ = polling.await;
            if let Ok(line) = &device.line {
                drop(line.conversation.lock().await);
            }
        }
    }

    /// Asks a device that is not in the rack for its identity and readings, and lets it go.
    pub async fn try_out(&self, listing: Listing) -> DeviceState {
        let device = Device::new(listing);
        device.poll(&*self.clock).await;
        device.state(self.clock.now())
    }

    /// Asks a device in the rack afresh.
    pub async fn poll_now(&self, name: &str) -> Option<DeviceState> {
        let device = self.device(name)?;
        device.poll(&*self.clock).await;
        Some(device.state(self.clock.now()))
    }

    /// Works with a setting, on the very device that was last seen to have it.
    async fn with_setting<T: Send + 'static>(
        &self,
        name: &str,
        work: impl FnOnce(&mut Conversation, &Setting) -> Result<T, InstrumentError> + Send + 'static,
    ) -> Result<T, InstrumentError> {
        let surroundings = self.surroundings();
        let (state, setting) = surroundings.setting(name).map_err(InstrumentError::Unreachable)?;
        let gone = || InstrumentError::Unreachable(format!("{} was removed", state.name));
        let device = self.device(&state.name).ok_or_else(gone)?;
        let line = device.line.as_ref().map_err(|why| InstrumentError::Unreachable(why.clone()))?;
        let setting = line.profile.settings.iter().find(|known| known.name == setting.name);
        let (setting, approved) = (setting.ok_or_else(gone)?.clone(), state.identity.clone());
        in_turn(&line.conversation, move |conversation| {
            // A cable can be moved between two polls, and a serial port would not notice.
            conversation.lose_step();
            let identity = conversation.identify()?;
            if approved.as_ref() != Some(&identity) {
                return Err(InstrumentError::Unreachable(format!("it is now {identity:?}")));
            }
            work(conversation, &setting)
        })
        .await
    }

    fn all(&self) -> Vec<Arc<Device>> {
        self.devices.lock().iter().map(|(device, _)| device.clone()).collect()
    }

    fn device(&self, name: &str) -> Option<Arc<Device>> {
        self.all().into_iter().find(|device| device.latest.borrow().state.name == name)
    }
}

impl Drop for Rack {
    fn drop(&mut self) {
        self.devices.get_mut().iter().for_each(|(_, polling)| polling.abort());
    }
}

#[async_trait::async_trait]
impl Devices for Rack {
    fn surroundings(&self) -> Surroundings {
        let now = self.clock.now();
        Surroundings(self.all().iter().map(|device| device.state(now)).collect())
    }

    async fn first_readings(&self) {
        for device in self.all() {
            let mut latest = device.latest.subscribe();
            // A device that is removed meanwhile closes the channel, and needs no waiting for.
            drop(device);
            let _ = latest.wait_for(|latest| latest.state.polled.is_some()).await;
        }
    }

    async fn level(&self, setting: &str) -> Result<Option<Level>, InstrumentError> {
        self.with_setting(setting, |line, setting| Round::new(line).level(setting)).await
    }

    async fn set(&self, write: &DeviceWrite) -> Result<Written, InstrumentError> {
        let level = write.level.clone();
        self.with_setting(&write.setting, move |line, setting| {
            Round::new(line).write(setting, &level)
        })
        .await
    }
}

impl Device {
    fn new(Listing { name, address, profile_name, profile }: Listing) -> Self {
        let mut state = DeviceState {
            name,
            profile: profile_name,
            address: address.to_string(),
            ..DeviceState::default()
        };
        let line = profile.map(Arc::new).map(|profile| {
            let unread =
                |name| DeviceReading { name, value: Err("not read yet".into()), beyond: None };
            state.readings = profile.readings.iter().map(|it| unread(it.name.clone())).collect();
            let settings = profile.settings.iter();
            state.settings = settings
                .map(|it| DeviceSetting { name: it.name.clone(), span: it.span() })
                .collect();
            let conversation = Conversation::new(profile.clone(), address);
            Line { profile, conversation: Arc::new(conversation.into()) }
        });
        Self { line, latest: watch::Sender::new(Latest { state, read: None }) }
    }

    async fn poll(&self, clock: &dyn Clock) {
        let began = clock.now();
        let round = |conversation: &mut Conversation| {
            Ok((conversation.identify()?, Round::new(conversation).readings()?))
        };
        let outcome = match &self.line {
            Ok(line) => in_turn(&line.conversation, round).await.map_err(|it| it.to_string()),
            Err(why) => Err(why.clone()),
        };
        let now = clock.now();
        self.latest.send_modify(|Latest { state, read }| {
            state.polled = Some(now);
            match outcome {
                Ok((identity, readings)) => {
                    state.simulated = identity.contains(SIMULATOR_NAME);
                    (state.identity, state.problem) = (Some(identity), None);
                    state.readings = readings;
                    *read = Some((now, Seconds::between(began, now)));
                }
                Err(problem) => state.problem = Some(problem),
            }
        });
    }

    /// Readings outlive one missed reply, and no more.
    fn state(&self, now: Timestamp) -> DeviceState {
        let latest = self.latest.borrow();
        let mut state = latest.state.clone();
        let why = match (latest.read, &self.line) {
            (Some((at, took)), Ok(Line { profile, .. })) => {
                let waits_ms = 2 * profile.exchange.poll_ms + profile.exchange.timeout_ms;
                let lifetime = Seconds(waits_ms as f64 * 1e-3) + took * 2.0 + SLACK;
                let is_stale = Seconds::between(at, now) > lifetime;
                is_stale
                    .then(|| state.problem.get_or_insert("its readings are stale".into()).clone())
            }
            _ => state.problem.clone(),
        };
        if let Some(why) = why {
            for reading in &mut state.readings {
                (reading.value, reading.beyond) = (Err(why.clone()), None);
            }
        }
        state
    }
}
