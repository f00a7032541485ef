//! What every microscope driver provides.

use serde::{Deserialize, Serialize};

use crate::{
    Action, ActionKind, Envelope, Finding, Measurement, Meters, Readings, Rows, State, Stored,
};

/// A connected microscope. Connecting and reading write nothing.
///
/// A driver reports what the controller said and no more: judging whether a write took effect is
/// the executor's job. It never sends a write twice.
#[async_trait::async_trait]
pub trait Instrument: Send + Sync {
    fn identity(&self) -> &Identity;

    /// Fresh live values. Works while [`Self::perform`] is busy.
    async fn readings(&self) -> Result<Readings, InstrumentError>;

    /// Fresh readings and settings.
    async fn state(&self) -> Result<State, InstrumentError>;

    /// What an action would take over from the controller's own modules.
    async fn stored(&self) -> Result<Stored, InstrumentError> {
        Ok(Stored::default())
    }

    /// What works, what is missing and what must be confirmed on site, found by reading only.
    async fn examine(&self) -> Vec<Finding> {
        vec![match self.state().await {
            Ok(state) => Finding::works("Readings", format!("{}.", state.settings())),
            Err(error) => Finding::fails("Readings", format!("{error}.")),
        }]
    }

    /// Makes one write and waits for the instrument to finish it. After [`Self::halt`] it returns
    /// early, with whatever had been measured.
    async fn perform(
        &self,
        action: Action,
        observer: &dyn Observer,
    ) -> Result<Option<Measurement>, InstrumentError>;

    /// Holds or resumes the scan that [`Self::perform`] is running, and checks that the tip did.
    async fn pause_scan(&self, paused: bool) -> Result<(), InstrumentError>;

    /// Ends any scan, sweep, move or approach. Never waits behind [`Self::perform`].
    async fn halt(&self) -> Result<(), InstrumentError>;

    /// Opens the loop and retracts Z fully. Never waits behind [`Self::perform`].
    async fn withdraw(&self) -> Result<(), InstrumentError>;

    /// For an instrument that can read this much back while it cannot give its state.
    async fn proves_withdrawn(&self) -> bool {
        false
    }
}

/// The caller's side of a long action.
pub trait Observer: Send + Sync {
    /// Asked just before each request that sets something in motion, and while waiting for it.
    fn cancelled(&self) -> bool;

    fn rows(&self, rows: Rows);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// What the controller calls itself.
    pub name: String,
    /// True only when the instrument proved that it is our simulator.
    pub simulated: bool,
    pub capabilities: Capabilities,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Capabilities {
    pub actions: Vec<ActionKind>,
    pub channels: Vec<Channel>,
    /// The side of the square that the scanner reaches, centred on the origin.
    pub scan_range: Meters,
    pub z_lowest: Meters,
    pub z_highest: Meters,
    /// `None` if only the protection and the rules bound its values.
    #[serde(default)]
    pub envelope: Option<Envelope>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Channel {
    /// As the controller has it, without the unit: `Z`, `Current`.
    pub name: String,
    /// An SI symbol without a prefix.
    pub unit: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InstrumentError {
    /// The request was not sent.
    #[error("{0}")]
    Unreachable(String),
    /// The instrument answered that it did not do it.
    #[error("{0}")]
    Rejected(String),
    /// The request went out and no usable answer came back: it may or may not have been done.
    #[error("{0}")]
    Unanswered(String),
}
