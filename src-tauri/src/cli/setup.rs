//! Settings, connection tests and named stretches of work.

use api::SetupResponse;

use super::Result;
use super::args::Options;
use super::exit::Exit;
use super::output::Output;

#[derive(clap::Subcommand)]
pub enum SetupCommand {}

pub async fn run(command: SetupCommand, _options: &Options) -> Result<Exit> {
    match command {}
}

pub fn print(response: &SetupResponse, _output: &mut Output) -> Result<()> {
    match *response {}
}
