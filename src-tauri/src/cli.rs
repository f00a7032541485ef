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
mod views;

use std::process::ExitCode;
use std::sync::Arc;

use api::{ArchiveRequest, Error, Request};
use clap::Parser;
use service::{Access, Config, InstrumentSpec, Service};
use tokio::runtime::Runtime;

use crate::window;
use args::{Args, Command, Options, ServiceCommand, SimArgs};
use exit::{Exit, failed, usage};
pub use input::read_file;
use output::{Output, note};
use session::Session;

type Result<T> = std::result::Result<T, Error>;

pub fn main() -> ExitCode {
    let Args { options, command } = Args::parse();
    let runtime = Runtime::new().map_err(|cause| failed(format!("Cannot start: {cause}.")));
    let exit = runtime.and_then(|runtime| {
        let exit = match command {
            None => open_window(&options, &runtime),
            Some(Command::Sim(args)) => runtime.block_on(serve_simulator(args, options.json)),
            Some(Command::Inspect(args)) => inspect::run(args, options.json),
            Some(Command::Device(command)) => runtime.block_on(devices::run(command, &options)),
            Some(Command::Doctor(command)) => runtime.block_on(doctor::run(command, &options)),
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

fn open_service(options: &Options, access: Access) -> Result<Service> {
    let data = options.data.clone().or_else(service::default_data_folder);
    let data =
        data.ok_or_else(|| usage("This system has no data folder: name one with --data."))?;
    let writes = matches!(access, Access::Write);
    let (instrument, model) = (options.instrument.clone(), options.model.clone());
    let service = Service::open(Config { data: data.clone(), instrument, model, access })?;
    // Only now, so that a second writer that is turned away leaves no trace.
    if writes && let Err(cause) = log::start(&data) {
        note(format!("There will be no log: {cause}."));
    }
    Ok(service)
}

fn open_window(options: &Options, runtime: &Runtime) -> Result<Exit> {
    let service = runtime.block_on(async { open_service(options, Access::Write) })?;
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

async fn serve_simulator(args: SimArgs, json: bool) -> Result<Exit> {
    let SimArgs { port, speed, seed, surface, conditions, tip, beside } = args;
    let config = sim::Config { seed, speed, surface, tip, conditions };
    let clock = Arc::new(drivers::TokioClock::new());
    let simulator = sim::Simulator::new(config, clock);
    let _server = (simulator.serve(port).await)
        .map_err(|cause| failed(format!("Cannot serve the simulator: {cause}.")))?;
    let address = format!("nanonis://127.0.0.1:{port}");
    Output::new(json).print(
        &serde_json::json!({ "instrument": address, "simulated": true }),
        &format!("Simulating a microscope at {address}. Ctrl-C ends it."),
    )?;
    let _beside = beside.serve(config, port, json)?;
    std::future::pending().await
}
