//! `find` and `map`: runs by what they hold, and measurements by where they lie.

use api::{
    FoundRun, GalleryRequest, GalleryResponse, Mode, Place, Request, RunFilter, Site, Status,
};
use serde_json::json;
use service::Access;

use super::args::Options;
use super::exit::Exit;
use super::output::Output;
use super::{Result, ask_once, views};

#[derive(clap::Subcommand)]
pub enum GalleryCommand {
    /// List the runs that hold all these words, newest first
    Find {
        #[arg(allow_negative_numbers = true)]
        words: Vec<String>,
        /// agent or chat
        #[arg(long)]
        mode: Option<Mode>,
        /// done, refused, needs_input, stopped, failed or interrupted
        #[arg(long)]
        status: Option<Status>,
        /// Only runs that saved a scan or a spectrum
        #[arg(long)]
        measured: bool,
        /// Only the runs of this stretch of work
        #[arg(long, value_name = "NAME")]
        stretch: Option<String>,
        /// The most to list
        #[arg(short = 'k', value_name = "N", default_value_t = 50)]
        limit: u32,
    },
    /// List where on the sample the latest scans and spectra were taken
    Map,
}

pub async fn run(command: GalleryCommand, options: &Options) -> Result<Exit> {
    let request = match command {
        GalleryCommand::Find { words, mode, status, measured, stretch, limit } => {
            let filter = RunFilter { words: words.join(" "), mode, status, measured, stretch };
            GalleryRequest::Find { filter, limit }
        }
        GalleryCommand::Map => GalleryRequest::Sites,
    };
    ask_once(options, Access::Read, Request::Gallery(request)).await
}

pub fn print(response: &GalleryResponse, output: &mut Output) -> Result<()> {
    match response {
        GalleryResponse::Runs(runs) if runs.is_empty() => output.for_people("No run matches."),
        GalleryResponse::Runs(runs) => {
            runs.iter().try_for_each(|FoundRun { run, files, stretch, .. }| {
                let json = json!({
                    "run": run.id, "mode": run.mode, "status": run.status, "request": run.request,
                    "started": run.started, "simulated": run.simulated, "files": files,
                    "stretch": stretch,
                });
                output.print(&json, &views::run_line(run))
            })
        }
        GalleryResponse::Sites(sites) if sites.is_empty() => {
            output.for_people("Nothing has been measured on this instrument.")
        }
        GalleryResponse::Sites(sites) => {
            sites.iter().try_for_each(|site| output.print(&json!(site), &site_line(site)))
        }
        // No command asks for pictures.
        GalleryResponse::File(_) | GalleryResponse::Thumbnail(_) => Ok(()),
    }
}

fn site_line(Site { file, place, is_left_behind, .. }: &Site) -> String {
    let place = match place {
        Place::Frame(frame) => {
            format!("{:.4} frame at {:.4}, angle {:.4}", frame.size(), frame.center, frame.angle)
        }
        Place::Point(point) => format!("spectrum at {point:.4}"),
    };
    let caveat = if *is_left_behind { " (before a coarse move or a new sample)" } else { "" };
    format!("{file}  {place}{caveat}")
}
