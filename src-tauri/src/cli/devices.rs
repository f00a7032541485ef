//! Serial ports, and the devices beside the microscope.

use api::DeviceResponse;

use super::Result;
use super::args::Options;
use super::exit::Exit;
use super::output::Output;

#[derive(clap::Subcommand)]
pub enum DeviceCommand {}

pub async fn run(command: DeviceCommand, _options: &Options) -> Result<Exit> {
    match command {}
}

pub fn print(response: &DeviceResponse, _output: &mut Output) -> Result<()> {
    match *response {}
}
