//! What goes wrong at a bench, and what must hold when it does. One binary, so that it links once.
#![allow(clippy::unwrap_used, reason = "a failure here is a failed test")]

mod controller;
mod devices;
mod link;
mod measuring;
mod memory;
mod open_loop;
mod orders;
mod outcomes;
mod property;
mod recovery;
#[cfg(unix)]
mod red_panda;
mod stored;
mod watching;

use api::{Body, Outcome, Request, RunId, Snapshot};
use models::{Loading, Model, ModelError, Prompt, Turn};
use scenarios::{Rig, Setup, WRAP, get};
use sim::Speed;
use spm::Seconds;

/// Scans and sweeps take their time, so that things can happen in the middle of them.
fn unhurried() -> Rig {
    Rig::with(Setup { speed: Speed::REAL_TIME, ..Setup::default() })
}

async fn pass(time_s: f64) {
    tokio::time::sleep(Seconds(time_s).duration()).await;
}

async fn until(happened: impl Fn() -> bool) {
    for _ in 0..60_000 {
        if happened() {
            return;
        }
        pass(0.005).await;
    }
    panic!("it never happened");
}

async fn snapshot(rig: &Rig) -> Snapshot {
    *get!(Snapshot, rig.ask(Request::Snapshot).await)
}

async fn bodies(rig: &Rig, run: RunId) -> Vec<Body> {
    let entries = get!(Run, rig.ask(Request::Run(run)).await).entries;
    entries.into_iter().map(|entry| entry.body).collect()
}

async fn outcomes(rig: &Rig, run: RunId) -> Vec<Outcome> {
    let outcome =
        |body| if let Body::Outcome { outcome, .. } = body { Some(outcome) } else { None };
    bodies(rig, run).await.into_iter().filter_map(outcome).collect()
}

/// The settings as the instrument truly has them.
fn truth(rig: &Rig) -> String {
    let spm::Settings { bias, setpoint, feedback, .. } = rig.sim.truth().settings;
    format!("{bias}, {setpoint}, {feedback}")
}

/// A model that lets compression down.
enum Summariser {
    Failing,
    Silent,
}

#[async_trait::async_trait]
impl Model for Summariser {
    async fn load(&self, _: &(dyn Fn(Loading) + Send + Sync)) -> Result<(), ModelError> {
        Ok(())
    }

    async fn turn(
        &self,
        _: &Prompt<'_>,
        _: &(dyn for<'text> Fn(&'text str) + Send + Sync),
    ) -> Result<Turn, models::TurnError> {
        Err(ModelError("it only summarises".into()).into())
    }

    async fn explain(&self, _: &str) -> Result<Option<String>, ModelError> {
        match self {
            Self::Failing => Err(ModelError("the summariser is down".into())),
            Self::Silent => std::future::pending().await,
        }
    }
}
