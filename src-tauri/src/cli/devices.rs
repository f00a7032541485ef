//! Serial ports, and the devices beside the microscope.

use api::spm::device::{DeviceState, Surroundings};
use api::{DeviceRequest, DeviceResponse, Request};
use serde_json::{Value, json};
use service::Access;

use super::args::Options;
use super::exit::Exit;
use super::output::Output;
use super::{Result, ask_once};

#[derive(clap::Subcommand)]
pub enum DeviceCommand {
    /// List the serial ports
    Ports,
    /// Read, add, test or remove the devices beside the microscope
    Devices {
        #[command(subcommand)]
        command: Option<Edit>,
    },
}

#[derive(clap::Subcommand)]
pub enum Edit {
    /// List the profiles, and what is wrong with any of your own
    Profiles,
    /// List a device in settings.toml, if it answers as its profile says
    Add {
        /// Such as `cryostat`
        name: String,
        /// Such as `lakeshore-336` or `pfeiffer-tpg`
        profile: String,
        /// `serial://DEVICE` or `tcp://HOST:PORT`
        address: String,
    },
    /// Check a device's identity and read it: a listed one by name, or any by profile and address
    Test {
        #[arg(value_name = "NAME|PROFILE")]
        name: String,
        address: Option<String>,
    },
    /// Take a device off the list
    Remove { name: String },
}

pub async fn run(command: DeviceCommand, options: &Options) -> Result<Exit> {
    let request = match command {
        DeviceCommand::Ports => DeviceRequest::Ports,
        DeviceCommand::Devices { command: None } => DeviceRequest::List,
        DeviceCommand::Devices { command: Some(command) } => match command {
            Edit::Profiles => DeviceRequest::Profiles,
            Edit::Add { name, profile, address } => DeviceRequest::Add { name, profile, address },
            Edit::Test { name, address: None } => DeviceRequest::Test { name },
            Edit::Test { name, address: Some(address) } => {
                DeviceRequest::Try { profile: name, address }
            }
            Edit::Remove { name } => DeviceRequest::Remove { name },
        },
    };
    let writes = matches!(request, DeviceRequest::Add { .. } | DeviceRequest::Remove { .. });
    let access = if writes { Access::Write } else { Access::Read };
    ask_once(options, access, Request::Device(request)).await
}

pub fn print(response: &DeviceResponse, output: &mut Output) -> Result<()> {
    match response {
        DeviceResponse::Ports(ports) if ports.is_empty() => output.for_people("No serial ports."),
        DeviceResponse::Ports(ports) => ports.iter().try_for_each(|port| {
            let usb_id = port.usb_id.as_deref().unwrap_or_default();
            let line = format!("{}  {usb_id}  {}", port.address, port.description);
            output.print(&json!(port), line.trim_end())
        }),
        DeviceResponse::Profiles(profiles) => profiles.iter().try_for_each(|profile| {
            let (title, problem) = (profile.title.as_ref().ok(), profile.title.as_ref().err());
            let words = profile.title.clone().unwrap_or_else(|why| format!("unusable: {why}"));
            let json = json!({ "name": profile.name, "title": title, "problem": problem });
            output.print(&json, &format!("{}  {words}", profile.name))
        }),
        DeviceResponse::Devices(devices) if devices.is_empty() => output.for_people("No devices."),
        DeviceResponse::Devices(devices) => devices.iter().try_for_each(|it| device(it, output)),
        DeviceResponse::Tested(state) => device(state, output),
    }
}

fn device(state: &DeviceState, output: &mut Output) -> Result<()> {
    let DeviceState { name, profile, address, identity, simulated, problem, .. } = state;
    let readings = state.readings.iter().map(|reading| match &reading.value {
        Ok(amount) => json!({ "name": reading.name, "value": amount.value, "unit": amount.unit }),
        Err(why) => json!({ "name": reading.name, "value": null, "problem": why }),
    });
    let settings = state.settings.iter().map(|it| (&it.name, it.span.to_string()));
    let allowed = settings.clone().map(|(name, span)| json!({ "name": name, "allows": span }));
    let json = json!({
        "name": name, "profile": profile, "address": address, "identity": identity,
        "simulated": simulated, "problem": problem,
        "readings": readings.collect::<Value>(), "settings": allowed.collect::<Value>(),
    });
    let mut lines = vec![format!("{name}: {profile} at {address}")];
    lines.extend(identity.clone());
    lines.extend(Surroundings(vec![state.clone()]).lines());
    lines.extend(settings.map(|(setting, span)| format!("`device {setting} = ...` takes {span}")));
    output.print(&json, &lines.join("\n  "))
}
