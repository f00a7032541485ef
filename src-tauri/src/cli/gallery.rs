//! Saved and opened measurements, and where on the sample they lie.

use api::GalleryResponse;

use super::Result;
use super::args::Options;
use super::exit::Exit;
use super::output::Output;

#[derive(clap::Subcommand)]
pub enum GalleryCommand {}

pub async fn run(command: GalleryCommand, _options: &Options) -> Result<Exit> {
    match command {}
}

pub fn print(response: &GalleryResponse, _output: &mut Output) -> Result<()> {
    match *response {}
}
