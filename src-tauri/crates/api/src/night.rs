//! Procedures, unattended work, alerts and reports.

use std::path::PathBuf;

use record::{Parameter, Permission, Procedure, RunId, Spoiled, Status};
use serde::{Deserialize, Serialize};
use spm::Seconds;

use crate::Secret;

/// Each gets the [`NightResponse`] that it names, or else [`NightResponse::Overview`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NightRequest {
    Overview,
    /// Of the present place on the present sample: [`NightResponse::Spoiled`].
    Spoiled,
    /// [`NightResponse::Saved`]. A parameter that the script does not name takes the place of
    /// its default value, wherever that stands.
    Save {
        name: String,
        source: ProcedureSource,
        parameters: Vec<Parameter>,
        replace: bool,
    },
    Remove {
        name: String,
    },
    /// Replaces any earlier permission for this instrument. No tool can send this.
    Permit(Box<Terms>),
    Revoke,
    /// The shutdown to come hands the instrument to nobody, so unattended work withdraws the tip.
    ParkOnShutdown,
    /// On a simulator of its own: [`NightResponse::Rehearsal`]. Writes and records nothing.
    Rehearse {
        work: Work,
        unattended: bool,
    },
    /// One run that can be resumed: [`crate::Response::Finished`]. An unattended one has the
    /// permission for its approval, and ends parked.
    Start {
        work: Work,
        unattended: bool,
    },
    /// Forgets where an unfinished run had got to.
    Abandon(RunId),
    /// `None` switches it off.
    SetWebhook(Option<Secret>),
    /// [`NightResponse::Delivered`].
    TestAlert,
    /// [`NightResponse::Report`]. Without a file, a new one is made in the data folder.
    Report {
        span: Span,
        file: Option<PathBuf>,
    },
    /// The same in the data folder, and then in the system's browser.
    ShowReport(Span),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NightResponse {
    Overview(Box<Overview>),
    Spoiled(Vec<Spoiled>),
    Saved(Procedure),
    Rehearsal(Rehearsal),
    Delivered(Vec<Delivery>),
    Report(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ProcedureSource {
    Script(String),
    Run(RunId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Work {
    Script(String),
    Procedure {
        name: String,
        values: Vec<Parameter>,
    },
    /// What is left of an unfinished run; by default the newest.
    Rest(Option<RunId>),
}

/// A permission as the operator types it. An empty field takes its default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    /// Separated by commas; by default [`Self::USUAL_ACTIONS`].
    pub actions: String,
    /// `-1 V to 1 V`
    pub bias: String,
    /// The highest: `200 pA`.
    pub setpoint: String,
    /// The side of a square: `400 nm`.
    pub area: String,
    /// The middle of that square; by default the origin.
    pub around: String,
    /// How many pulses and pokes may go into repairing the tip; by default none.
    pub attempts: String,
    /// The strongest; by default there are no pulses.
    pub pulse: String,
    /// The deepest; by default there are no pokes.
    pub poke: String,
    /// `13 h`
    pub lasts: String,
    /// `withdrawn`, the default, or a bias and a setpoint: `1 V, 10 pA`.
    pub park: String,
}

impl Terms {
    pub const USUAL_ACTIONS: &str = "bias, setpoint, frame, move, scan, spectrum";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Span {
    Run(RunId),
    /// The runs that were under way in [`Self::NIGHT_HOURS`] before the newest one ended.
    Night,
}

impl Span {
    pub const NIGHT_HOURS: u32 = 16;
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub procedures: Vec<Procedure>,
    /// For this instrument, unless it has expired.
    pub permission: Option<Permission>,
    /// On this instrument, oldest first.
    pub unfinished: Vec<Unfinished>,
    pub has_webhook: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unfinished {
    pub run: RunId,
    pub script: String,
    pub steps_done: usize,
    pub steps: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rehearsal {
    pub status: Status,
    pub duration: Seconds,
    /// What rules and protection added, refused or asked about.
    pub interventions: Vec<String>,
    /// Alerts and incidents.
    pub trouble: Vec<String>,
    pub reply: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delivery {
    /// `desktop` or `webhook`.
    pub channel: String,
    pub failure: Option<String>,
}
