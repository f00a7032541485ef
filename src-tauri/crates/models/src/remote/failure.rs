//! Why a request failed, in the operator's terms, and whether it is worth making again.

use std::error::Error;
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use rig_core::ProviderError;
use serde_json::Value;
use spm::{Seconds, Timestamp};

const MOST_QUOTED_CHARS: usize = 400;
/// The operator is better told than kept waiting any longer.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// How OpenAI, llama.cpp, vLLM, Anthropic and Ollama say that a prompt does not fit.
const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size",
    "maximum context length",
    "prompt is too long",
    "exceeds the context length",
    "exceeds the available context",
    "longer than the context length",
];
/// The kinds of error that may pass, where there is no status to go by.
const PASSING: &[&str] = &["overloaded_error", "api_error", "server_error", "rate_limit"];

#[derive(Clone, Debug, Default, thiserror::Error)]
#[error("{what}")]
pub struct Failure {
    /// Follows "The model at …".
    what: String,
    /// The server's or the system's own words.
    quote: String,
    status: Option<StatusCode>,
    pub is_passing: bool,
    pub is_overflow: bool,
    /// How long the server asked to be left alone.
    pub wait: Option<Duration>,
}

impl Failure {
    pub fn lasting(what: impl Into<String>) -> Self {
        Self { what: what.into(), ..Self::default() }
    }

    pub fn quoting(self, quote: &str) -> Self {
        Self { quote: quote.into(), ..self }
    }

    pub fn cut_off() -> Self {
        Self { is_passing: true, ..Self::lasting("broke off; its reply was not used") }
    }

    pub fn too_long() -> Self {
        Self::lasting("wrote far too much; its reply was not used")
    }

    pub fn silence(time: Duration) -> Self {
        Self::lasting(format!("sent nothing for {}", Seconds(time.as_secs_f64()).roughly()))
    }

    /// An error in place of a chunk, under a status of success.
    pub fn reported(body: &Value) -> Self {
        let whole = body.to_string();
        let failure = if says(&whole, OVERFLOW) {
            Self::overflow()
        } else {
            Self { is_passing: says(&whole, PASSING), ..Self::lasting("reported an error") }
        };
        failure.quoting(&message(body).unwrap_or(whole))
    }

    pub fn overflow() -> Self {
        let what = "ran out of context (compress the memory, or give it a larger context)";
        Self { is_overflow: true, ..Self::lasting(what) }
    }

    /// Servers have no common way to ask whether a model can see, but they all say when it cannot.
    pub fn blames_images(&self) -> bool {
        matches!(self.status.map(u16::from), Some(400 | 404 | 415 | 422 | 500))
            && says(&self.quote.to_lowercase(), &["image", "multimodal", "vision"])
    }

    pub fn status(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let quote = serde_json::from_str(body).ok().and_then(|body| message(&body));
        let quote = quote.unwrap_or_else(|| body.into());
        let (advice, is_passing) = match status.as_u16() {
            _ if says(body, OVERFLOW) => return Self::overflow().quoting(&quote),
            _ if says(body, &["insufficient_quota"]) => {
                (" (the account has no credit left)", false)
            }
            _ if status.is_redirection() => {
                (" (redirects are not followed; give the final address)", false)
            }
            401 | 403 => (" (check the API key)", false),
            404 => (" (check the model's name and the address, which often ends in /v1)", false),
            408 | 409 | 429 | 500.. => ("", header(headers, "x-should-retry") != Some("false")),
            _ => ("", false),
        };
        let wait = asked_wait(headers);
        let is_passing = is_passing && wait.is_none_or(|wait| wait <= LONGEST_WAIT);
        let what = format!("answered {status}{advice}");
        Self { what, quote, status: Some(status), is_passing, is_overflow: false, wait }
    }

    /// Servers quote a wrong key back, so it is taken out before anything is shown or logged.
    pub fn words(&self, key: Option<&str>) -> String {
        let quote = key.map_or(self.quote.clone(), |key| self.quote.replace(key, "[key]"));
        let quote = quote.split_whitespace().collect::<Vec<_>>().join(" ");
        match quote.chars().take(MOST_QUOTED_CHARS).collect::<String>().trim_end_matches('.') {
            "" => format!("{}.", self.what),
            quote => format!("{}: {quote}.", self.what),
        }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        let what = "cannot be reached (check that its server is running at that address)";
        if error.is_connect() { Self::lasting(what) } else { Self::cut_off() }.quoting(&cause)
    }
}

/// Our own failures travel through the client crate, and come out as they went in.
impl From<Failure> for ProviderError {
    fn from(failure: Failure) -> Self {
        Self::request(failure)
    }
}

impl From<ProviderError> for Failure {
    fn from(error: ProviderError) -> Self {
        match &error {
            ProviderError::Truncated => Self::cut_off(),
            ProviderError::Request(cause) => cause
                .downcast_ref()
                .cloned()
                .unwrap_or_else(|| Self::lasting("could not be asked").quoting(&cause.to_string())),
            _ => Self::lasting("sent a reply that cannot be read").quoting(&error.to_string()),
        }
    }
}

fn says(text: &str, signs: &[&str]) -> bool {
    signs.iter().any(|sign| text.contains(sign))
}

/// The message may be nested under `error`, be `error` itself, or stand at the top.
fn message(body: &Value) -> Option<String> {
    let places = [&body["error"]["message"], &body["error"], &body["message"], &body["detail"]];
    places.into_iter().find_map(Value::as_str).map(str::to_owned)
}

fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let number = |name| header(headers, name)?.parse::<f64>().ok();
    let date = |name| {
        let date = header(headers, name)?.replace("GMT", "+0000");
        Timestamp::strptime("%a, %d %b %Y %H:%M:%S %z", date).ok()
    };
    // Against the server's own date, since the two clocks may differ.
    let until_date = || Some(date("retry-after")?.duration_since(date("date")?).as_secs_f64());
    let seconds = number("retry-after-ms").map(|ms| ms / 1000.0);
    Some(Seconds(seconds.or_else(|| number("retry-after")).or_else(until_date)?).duration())
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
