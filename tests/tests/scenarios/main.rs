//! Behaviour as an operator meets it, through `api`. One binary, so that it links once.
#![allow(clippy::unwrap_used, reason = "a failure here is a failed test")]

mod agent;
mod approval;
mod archive;
mod gate;
mod inspect;
mod layers;
mod messages;
mod night_guards;
mod procedures;
mod routines;
mod rules;
mod settings;
mod sleep;
mod story;
mod unattended;

use api::{Request, RuleView};
use scenarios::{Rig, get};

const WRAP: &str = "wrap bias with setpoint 10 pA when setpoint > 10 pA";

async fn rules_of(rig: &Rig) -> Vec<RuleView> {
    get!(Rules, rig.ask(Request::Rules).await).rules
}
