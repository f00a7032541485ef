//! Behaviour as an operator meets it, through `api`. One binary, so that it links once.
#![allow(clippy::unwrap_used, reason = "a failure here is a failed test")]

mod agent;
mod approval;
mod archive;
mod gate;
mod inspect;
mod layers;
mod looking;
mod measurements;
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
use scenarios::{Rig, WRAP, get};

async fn rules_of(rig: &Rig) -> Vec<RuleView> {
    get!(Rules, rig.ask(Request::Rules).await).rules
}
