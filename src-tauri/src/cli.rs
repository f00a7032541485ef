//! The command line. It turns arguments into requests and responses into text, and decides nothing.

mod archive;
mod args;
mod commands;
mod devices;
mod doctor;
mod exit;
mod gallery;
mod input;
mod inspect;
mod log;
mod memos;
mod night;
mod output;
mod progress;
mod provider;
mod session;
mod setup;
mod simulator;
mod views;
mod working;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use api::{ArchiveRequest, Error, Request, failed, usage};
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches};
use service::{Access, Choices, Config, InstrumentSpec, Service};
use tokio::runtime::Runtime;

use crate::window;
use args::{Args, Command, Options, ServiceCommand};
use exit::Exit;
pub use input::read_file;
use output::{Output, note};
use session::Session;

type Result<T> = std::result::Result<T, Error>;

pub fn main() -> ExitCode {
    let matches = Args::command().get_matches();
    let Args { options, command } =
        Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let runtime = Runtime::new().map_err(|cause| failed(format!("Cannot start: {cause}.")));
    let exit = runtime.and_then(|runtime| {
        let exit = match command {
            None => open_window(&options, &matches, &runtime),
            Some(Command::Sim(args)) => runtime.block_on(simulator::serve(args, options.json)),
            Some(Command::Inspect(args)) => inspect::run(args, options.json),
            Some(Command::Device(command)) => runtime.block_on(devices::run(command, &options)),
            Some(Command::Doctor) => runtime.block_on(doctor::run(&options)),
            Some(Command::Gallery(command)) => runtime.block_on(gallery::run(command, &options)),
            Some(Command::Night(command)) => runtime.block_on(night::run(command, &options)),
            Some(Command::Provider(command)) => runtime.block_on(provider::run(command, &options)),
            Some(Command::Setup(command)) => runtime.block_on(setup::run(command, &options)),
            Some(Command::Service(command)) => runtime.block_on(run(command, &options)),
        };
        // The service has shut down, so a model that is still loading is not worth waiting for.
        runtime.shutdown_background();
        exit
    });
    exit.unwrap_or_else(|error| Exit::report(&error)).into()
}

fn data_folder(options: &Options) -> Result<PathBuf> {
    let data = options.data.clone().or_else(service::default_data_folder);
    data.ok_or_else(|| usage("This system has no data folder: name one with --data."))
}

fn open_service(options: &Options, access: Access) -> Result<Service> {
    let data = data_folder(options)?;
    let (instrument, model) = (options.instrument.clone(), options.model.clone());
    let service = Service::open(Config { data: data.clone(), instrument, model, access })?;
    if access == Access::Write {
        start_log(&data);
    }
    Ok(service)
}

/// Only once the folder is ours, so that a second writer that is turned away leaves no trace.
fn start_log(data: &Path) {
    if let Err(cause) = log::start(data) {
        note(format!("There will be no log: {cause}."));
    }
}

fn open_window(options: &Options, matches: &ArgMatches, runtime: &Runtime) -> Result<Exit> {
    let is_named = |option| matches.value_source(option) == Some(ValueSource::CommandLine);
    let named = Choices {
        instrument: is_named("instrument").then(|| options.instrument.clone()),
        model: is_named("model").then(|| options.model.clone()),
    };
    let data = data_folder(options)?;
    let service = match runtime.block_on(async { Service::open_as_saved(&data, named) }) {
        Ok(service) => service,
        Err(error) => {
            let exit = Exit::report(&error);
            window::show_refusal(&error, exit as i32);
            return Ok(exit);
        }
    };
    start_log(&data);
    let keeper = service.clone();
    runtime.spawn(async move { keeper.handle(Request::Archive(ArchiveRequest::KeepUp)).await });
    window::open(service, runtime.handle().clone())
        .map_err(|cause| failed(format!("Cannot open the window: {cause:#}.")))?;
    Ok(Exit::Done)
}

async fn run(command: ServiceCommand, options: &Options) -> Result<Exit> {
    let writes = command.writes();
    let is_urgent = matches!(command, ServiceCommand::Stop | ServiceCommand::Withdraw);
    if is_urgent && matches!(options.instrument, InstrumentSpec::Sim(_)) {
        return Err(usage("Nothing was stopped: name the instrument with --instrument."));
    }
    let job = commands::prepare(command)?;
    let service = match open_service(options, if writes { Access::Write } else { Access::Read }) {
        Err(error) if is_urgent => {
            note(format!("{error}\nGoing ahead without the data folder."));
            open_service(options, Access::Emergency)?
        }
        opened => opened?,
    };
    let work =
        async |session: &mut _, output: &mut _| commands::carry_out(job, session, output).await;
    attend(service, options, writes, work).await
}

/// For a command that is one request and its response.
async fn ask_once(options: &Options, access: Access, request: Request) -> Result<Exit> {
    with_session(options, access, async |session, output| {
        commands::once(request, session, output).await
    })
    .await
}

/// Opens the service, does `work` with it, and shuts it down.
async fn with_session(
    options: &Options,
    access: Access,
    work: impl AsyncFnOnce(&mut Session, &mut Output) -> Result<Exit>,
) -> Result<Exit> {
    attend(open_service(options, access)?, options, access != Access::Read, work).await
}

async fn attend(
    service: Service,
    options: &Options,
    writes: bool,
    work: impl AsyncFnOnce(&mut Session, &mut Output) -> Result<Exit>,
) -> Result<Exit> {
    let mut session = Session::new(service, options.yes, writes)?;
    let exit = work(&mut session, &mut Output::new(options.json)).await;
    let exit = exit.unwrap_or_else(|error| Exit::report(&error));
    if writes {
        session.ask(Request::Shutdown).await?;
    }
    Ok(exit)
}
