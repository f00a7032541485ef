//! Procedures, unattended work, alerts and reports.

use api::NightResponse;

use super::Result;
use super::args::Options;
use super::exit::Exit;
use super::output::Output;

#[derive(clap::Subcommand)]
pub enum NightCommand {}

pub async fn run(command: NightCommand, _options: &Options) -> Result<Exit> {
    match command {}
}

pub fn print(response: &NightResponse, _output: &mut Output) -> Result<()> {
    match *response {}
}
