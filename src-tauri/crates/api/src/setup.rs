//! Settings and named stretches of work.

use std::collections::BTreeMap;

use record::Stretch;
use serde::{Deserialize, Serialize};

use crate::Request;

/// Values as the operator types them, by key: `preamp_range`, `red_panda.bias_range`.
pub type SettingValues = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SetupRequest {
    /// [`SetupResponse::Settings`], like the two after it.
    Settings,
    /// Saves all the values or none, and puts them in force: [`crate::Event::Reopened`].
    /// Refused during a run.
    Save(SettingValues),
    /// The same for the whole text of a file that cannot be read. The old file is kept beside it.
    Mend(String),

    /// [`SetupResponse::Stretches`], like the three after it.
    Stretches,
    /// Later runs bear this name, which must be new.
    StartStretch(String),
    ResumeStretch(String),
    EndStretch,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SetupResponse {
    Settings(SettingsView),
    /// The one last worked on comes first.
    Stretches(Vec<Stretch>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SettingsView {
    pub file: String,
    /// What the file says, or else the default. A key with no default may be absent.
    pub saved: SettingValues,
    /// The same, but for an instrument or a model that was named at the start, and without a
    /// preamplifier's range that is only assumed.
    pub in_use: SettingValues,
    pub damage: Option<Damage>,
    /// A window has opened on a folder with no settings and no runs.
    pub is_first_start: bool,
}

/// A settings file that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Damage {
    pub cause: String,
    /// As much of it as can be read.
    pub text: String,
}

/// The keys of [`SettingValues`].
pub mod setting {
    pub const INSTRUMENT: &str = "window.instrument";
    pub const MODEL: &str = "window.model";
    pub const PREAMP_RANGE: &str = "preamp_range";
    pub const BUDGET_TOKENS: &str = "budget_tokens";
    pub const GAINS: &str = "red_panda.gains";
    pub const APPROACH_STEPS: &str = "red_panda.approach_steps";
    /// Each key of a Red Panda's calibration, with its name and an example.
    pub const RED_PANDA: [(&str, &str, &str); 9] = [
        ("red_panda.x_per_count", "X per count", "10 pm"),
        ("red_panda.y_per_count", "Y per count", "10 pm"),
        ("red_panda.z_per_count", "Z per count", "4 pm"),
        ("red_panda.current_per_count", "Current per count", "3.125 pA"),
        ("red_panda.bias_range", "Bias range", "3 V"),
        ("red_panda.sample_time", "Sample time", "100 us"),
        (GAINS, "Gains P, I", "0.0001, 0.0001"),
        ("red_panda.setpoint", "First setpoint", "100 pA"),
        (APPROACH_STEPS, "Approach steps", "1"),
    ];

    pub fn keys() -> impl Iterator<Item = &'static str> {
        let calibration = RED_PANDA.into_iter().map(|(key, ..)| key);
        [INSTRUMENT, MODEL, PREAMP_RANGE, BUDGET_TOKENS].into_iter().chain(calibration)
    }
}

impl From<SetupRequest> for Request {
    fn from(request: SetupRequest) -> Self {
        Self::Setup(request)
    }
}
