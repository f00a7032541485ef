//! Language models: their keys and downloads, and the tools as others call them.

use api::ProviderResponse;

use super::Result;
use super::args::Options;
use super::exit::Exit;
use super::output::Output;

#[derive(clap::Subcommand)]
pub enum ProviderCommand {}

pub async fn run(command: ProviderCommand, _options: &Options) -> Result<Exit> {
    match command {}
}

pub fn print(response: &ProviderResponse, _output: &mut Output) -> Result<()> {
    match *response {}
}
