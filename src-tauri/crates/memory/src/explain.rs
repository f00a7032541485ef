//! The one sentence that a model may add to a summary, and the checks that it must pass.

use std::time::Duration;

use models::Model;
use record::{Body, Entry, Outcome};
use script::prose::{self, Form};
use tokio::time::{Instant, timeout_at};

use crate::text::one_line;

const MOST_WHY_BYTES: usize = 160;
const TIME_FOR_ONE_RUN: Duration = Duration::from_secs(20);
const TIME_FOR_ALL_RUNS: Duration = Duration::from_secs(60);

pub enum Why {
    Given(String),
    /// There is no model, or it writes no prose.
    NotOffered,
    /// The model failed, was slow, or wrote something that cannot be kept.
    Dropped,
}

/// Asks a model about the runs of one compression, until it fails or their time is up.
pub struct Explainer<'a> {
    model: Option<&'a dyn Model>,
    deadline: Instant,
}

impl<'a> Explainer<'a> {
    pub fn new(model: Option<&'a dyn Model>) -> Self {
        Self { model, deadline: Instant::now() + TIME_FOR_ALL_RUNS }
    }

    pub async fn why(&mut self, transcript: &str, sources: &str) -> Why {
        let Some(model) = self.model else { return Why::NotOffered };
        let now = Instant::now();
        if now >= self.deadline {
            return Why::Dropped;
        }
        let deadline = self.deadline.min(now + TIME_FOR_ONE_RUN);
        let failure = match timeout_at(deadline, model.explain(transcript)).await {
            Ok(Ok(Some(why))) => return checked(&why, sources).map_or(Why::Dropped, Why::Given),
            Ok(Ok(None)) => return Why::NotOffered,
            Ok(Err(error)) => error.to_string(),
            Err(_) => "it took too long".into(),
        };
        tracing::warn!(failure, "compressing without the model");
        self.deadline = now;
        Why::Dropped
    }
}

/// The operator's words and the instrument's results: all that may stand behind a number.
pub fn sources(entries: &[Entry]) -> String {
    let sources = entries.iter().filter_map(|Entry { body, .. }| match body {
        Body::Operator { text } | Body::Incident { evidence: text, .. } => Some(text.clone()),
        Body::Reading { text, settings } => Some(format!("{text}; {settings}")),
        Body::Outcome { outcome: Outcome::Refused, .. } => None,
        Body::Outcome { read_back: Some(settings), .. } => Some(format!("{body}; {settings}")),
        Body::Outcome { .. } => Some(body.to_string()),
        _ => None,
    });
    sources.collect::<Vec<_>>().join(";\n")
}

fn checked(why: &str, sources: &str) -> Option<String> {
    let why = why.trim();
    let is_fit = !why.is_empty() && why.len() <= MOST_WHY_BYTES && is_grounded(why, sources);
    is_fit.then(|| one_line(why, MOST_WHY_BYTES))
}

/// Whether the sources stand behind every quantity and figure of the text.
pub fn is_grounded(text: &str, sources: &str) -> bool {
    // A quantity in a unit that the reader does not know shows up as a bare number.
    let mut bare = prose::mentions(text);
    bare.retain(|mention| mention.unit.is_none() && mention.form == Form::Digits);
    let known = if bare.is_empty() { Vec::new() } else { prose::numbers(sources) };
    prose::ungrounded(&prose::quantities(text), &[sources]).is_none()
        && bare.iter().all(|mention| known.contains(&mention.value))
}
