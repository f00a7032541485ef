//! A first, read-only contact with an instrument.

use api::DoctorResponse;

use super::Result;
use super::args::Options;
use super::exit::Exit;
use super::output::Output;

#[derive(clap::Subcommand)]
pub enum DoctorCommand {}

pub async fn run(command: DoctorCommand, _options: &Options) -> Result<Exit> {
    match command {}
}

pub fn print(response: &DoctorResponse, _output: &mut Output) -> Result<()> {
    match *response {}
}
