//! Serial ports, and the devices beside the microscope.

mod calibration;
mod listed;
pub(crate) mod profiles;

use std::sync::{Arc, OnceLock};

use api::{DeviceRequest, DeviceResponse, Error, Event, Response, SerialPort};
use drivers::devices::{Listing, Rack};
use drivers::red_panda::RedPanda;
use drivers::serial::Address;
use spm::device::{DeviceState, Devices, NAME_ADVICE, is_name};

pub use self::calibration::RedPandaSettings;
pub use self::listed::ListedDevice;
use crate::Core;
use crate::errors::{failed, usage};

/// Each is polled on a thread of its own.
const MOST_DEVICES: usize = 32;
/// Of the files in the data folder that hold what a Red Panda cannot report.
pub(crate) const RED_PANDA_PREFIX: &str = "red-panda-";

#[derive(Default)]
pub struct Shelf {
    rack: OnceLock<Arc<Rack>>,
    /// Held while the list of devices changes.
    editing: tokio::sync::Mutex<()>,
}

impl Core {
    pub(crate) async fn devices(
        self: &Arc<Self>,
        request: DeviceRequest,
    ) -> Result<Response, Error> {
        let response = match request {
            DeviceRequest::Ports => DeviceResponse::Ports(self.off_thread(|_| ports()).await?),
            DeviceRequest::Profiles => {
                DeviceResponse::Profiles(profiles::all(self.journal().folder()))
            }
            DeviceRequest::List => self.listed().await,
            DeviceRequest::Add { name, profile, address } => {
                let address = address.parse().map_err(usage)?;
                self.add_device(&name, ListedDevice { profile, address }).await?;
                self.listed().await
            }
            DeviceRequest::Test { name } => {
                let state = self.rack().poll_now(&name).await.ok_or_else(|| unlisted(&name))?;
                DeviceResponse::Tested(answered(state)?.into())
            }
            DeviceRequest::Try { profile, address } => {
                let device = ListedDevice { profile, address: address.parse().map_err(usage)? };
                DeviceResponse::Tested(self.try_device("device", &device).await?.into())
            }
            DeviceRequest::Remove { name } => {
                self.remove_device(&name).await?;
                self.listed().await
            }
        };
        Ok(Response::Device(response))
    }

    /// The devices are left alone until they, or the microscope, are first needed.
    pub(crate) fn rack(&self) -> &Arc<Rack> {
        self.shelf.rack.get_or_init(|| {
            let events = self.events();
            let listener = Arc::new(move |state| events(Event::Device(Box::new(state))));
            let rack = Rack::new(self.parts.clock.clone(), listener);
            for (name, device) in &self.parts.settings.devices {
                rack.insert(self.listing(name, device));
            }
            Arc::new(rack)
        })
    }

    pub(crate) async fn red_panda(&self, port: &str) -> Result<RedPanda, Error> {
        let calibration = self.parts.settings.red_panda.map(|settings| settings.0);
        let name: String = port.chars().filter(char::is_ascii_alphanumeric).collect();
        let notebook = self.journal().folder().join(format!("{RED_PANDA_PREFIX}{name}.toml"));
        RedPanda::connect(port, calibration, Some(notebook), self.parts.clock.clone())
            .await
            .map_err(|error| failed(format!("No microscope: {error}.")))
    }

    fn listing(&self, name: &str, device: &ListedDevice) -> Listing {
        let profile = match is_name(name) {
            true => profiles::load(self.journal().folder(), &device.profile),
            false => Err(NAME_ADVICE.to_owned()),
        };
        let (address, profile_name) = (device.address.clone(), device.profile.clone());
        Listing { name: name.to_owned(), address, profile_name, profile }
    }

    async fn listed(&self) -> DeviceResponse {
        self.rack().first_readings().await;
        DeviceResponse::Devices(self.rack().surroundings().0)
    }

    async fn try_device(&self, name: &str, device: &ListedDevice) -> Result<DeviceState, Error> {
        let (listing, address) = (self.listing(name, device), device.address.to_string());
        listing.profile.as_ref().map_err(|why| usage(format!("Nothing was sent: {why}.")))?;
        // Another device's words could be commands to what is there.
        let others = self.rack().surroundings().0;
        let owner = others.iter().find(|it| it.address == address).map(|it| it.name.as_str());
        if let Some(owner) = owner.or((address == self.parts.address).then_some("the microscope")) {
            return Err(usage(format!("{address} is the address of {owner}.")));
        }
        answered(self.rack().try_out(listing).await)
    }

    async fn add_device(&self, name: &str, device: ListedDevice) -> Result<(), Error> {
        let _editing = self.edit_devices().await?;
        let others = self.rack().surroundings().0;
        if others.iter().any(|other| other.name == name) {
            return Err(usage(format!("There is a device called {name} already.")));
        }
        if others.len() >= MOST_DEVICES {
            return Err(usage(format!("There can be at most {MOST_DEVICES} devices.")));
        }
        self.try_device(name, &device).await?;
        listed::add(self.journal().folder(), name, &device)?;
        self.rack().insert(self.listing(name, &device));
        Ok(())
    }

    async fn remove_device(&self, name: &str) -> Result<(), Error> {
        let _editing = self.edit_devices().await?;
        if !self.rack().surroundings().0.iter().any(|device| device.name == name) {
            return Err(unlisted(name));
        }
        listed::remove(self.journal().folder(), name)?;
        self.rack().remove(name).await;
        Ok(())
    }

    async fn edit_devices(&self) -> Result<tokio::sync::MutexGuard<'_, ()>, Error> {
        self.insist_on_writing()?;
        Ok(self.shelf.editing.lock().await)
    }
}

fn ports() -> Result<Vec<SerialPort>, Error> {
    let ports = drivers::serial::ports();
    let ports = ports.map_err(|cause| failed(format!("Cannot list the ports: {cause}.")))?;
    let view = |port: drivers::serial::Port| SerialPort {
        address: Address::Serial(port.name).to_string(),
        usb_id: port.usb_id,
        description: port.description,
    };
    Ok(ports.into_iter().map(view).collect())
}

fn answered(state: DeviceState) -> Result<DeviceState, Error> {
    match &state.problem {
        Some(problem) => Err(failed(format!("The test failed: {problem}."))),
        None => Ok(state),
    }
}

fn unlisted(name: &str) -> Error {
    usage(format!("There is no device called {name}."))
}
