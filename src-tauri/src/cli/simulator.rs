//! `sim`: serves the simulator, and the serial instruments beside it, until the process ends.

use std::sync::Arc;

use api::failed;
use serde_json::json;
use sim::serial::{LakeShore, RedPanda, Served, Tpg};
use strum::VariantNames;

use super::Result;
use super::args::one_of;
use super::exit::Exit;
use super::output::Output;

#[derive(clap::Args)]
pub struct SimArgs {
    /// The first of four ports
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=65532))]
    port: u16,
    /// How many times faster than real time, or `max`
    #[arg(long, value_name = "N|max", default_value_t)]
    speed: sim::Speed,
    /// Decides the landscape, the noise and all luck
    #[arg(long, value_name = "N", default_value_t = sim::Config::default().seed)]
    seed: u64,
    /// Au(111), Cu(111) with CO, or Si(111)-7×7
    #[arg(long, default_value_t, value_parser = one_of::<sim::Surface>(sim::Surface::VARIANTS))]
    surface: sim::Surface,
    /// How much drifts and creeps; a night also changes the tip and upsets the link
    #[arg(long, default_value_t, value_parser = one_of::<sim::Conditions>(sim::Conditions::NAMES))]
    conditions: sim::Conditions,
    /// The tip at the start
    #[arg(long, default_value_t, value_parser = one_of::<sim::TipState>(sim::TipState::VARIANTS))]
    tip: sim::TipState,
    /// Also serve a second microscope, a Red Panda, on a pseudo-terminal
    #[arg(long)]
    serial: bool,
    /// Also serve a Lake Shore 336 and a Pfeiffer TPG, on the two ports after the four
    #[arg(long)]
    devices: bool,
}

pub async fn serve(args: SimArgs, json: bool) -> Result<Exit> {
    let SimArgs { port, speed, seed, surface, conditions, tip, serial, devices } = args;
    let (config, output) =
        (sim::Config { seed, speed, surface, tip, conditions }, &mut Output::new(json));
    let simulator = sim::Simulator::new(config, Arc::new(drivers::TokioClock::new()));
    let _nanonis = simulator.serve(port).await.map_err(cannot_serve("simulator"))?;
    announce_instrument(
        "microscope",
        &format!("nanonis://127.0.0.1:{port}"),
        " Ctrl-C ends it.",
        output,
    )?;
    let _red_panda = serial.then(|| serve_red_panda(config, output)).transpose()?;
    let _devices = devices.then(|| serve_devices(seed, port, output)).transpose()?;
    std::future::pending().await
}

/// Until the result is dropped, like the next.
fn serve_red_panda(config: sim::Config, output: &mut Output) -> Result<Served<RedPanda>> {
    let served =
        Served::on_pseudo_terminal(RedPanda::new(config)).map_err(cannot_serve("Red Panda"))?;
    announce_instrument("Red Panda", &served.address().to_string(), "", output)?;
    Ok(served)
}

fn serve_devices(
    seed: u64,
    port: u16,
    output: &mut Output,
) -> Result<(Served<LakeShore>, Served<Tpg>)> {
    let after =
        |offset| port.checked_add(offset).ok_or_else(|| failed("The devices need two more ports."));
    let cryostat =
        Served::on_tcp(LakeShore::new(seed), after(4)?).map_err(cannot_serve("Lake Shore"))?;
    let gauge = Served::on_tcp(Tpg::new(seed), after(5)?).map_err(cannot_serve("TPG"))?;
    for (profile, address) in
        [("lakeshore-336", cryostat.address()), ("pfeiffer-tpg", gauge.address())]
    {
        let json = json!({ "profile": profile, "address": address, "simulated": true });
        output.print(&json, &format!("Simulating a {profile} at {address}."))?;
    }
    Ok((cryostat, gauge))
}

fn announce_instrument(kind: &str, address: &str, hint: &str, output: &mut Output) -> Result<()> {
    let json = json!({ "instrument": address, "simulated": true });
    output.print(&json, &format!("Simulating a {kind} at {address}.{hint}"))
}

fn cannot_serve(what: &str) -> impl FnOnce(std::io::Error) -> api::Error {
    move |cause| failed(format!("Cannot serve the {what}: {cause}."))
}
