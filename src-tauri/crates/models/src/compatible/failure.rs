//! Why a request failed, in the operator's terms, and whether it is worth making again.

use std::error::Error;
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;
use spm::{Seconds, Timestamp};

const MOST_QUOTED_CHARS: usize = 400;
/// The operator is better told than kept waiting any longer.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

pub struct Failure {
    /// Follows "The model at …".
    what: String,
    /// The server's or the system's own words.
    quote: String,
    pub is_passing: bool,
    /// How long the server asked to be left alone.
    pub wait: Option<Duration>,
}

impl Failure {
    pub fn lasting(what: impl Into<String>) -> Self {
        Self { what: what.into(), quote: String::new(), is_passing: false, wait: None }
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
        Self::lasting("reported an error")
            .quoting(&message(body).unwrap_or_else(|| body.to_string()))
    }

    pub fn status(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let says = |signs: &[&str]| signs.iter().any(|sign| body.contains(sign));
        let overflow = ["context_length_exceeded", "exceed_context_size", "maximum context length"];
        let (advice, is_passing) = match status.as_u16() {
            _ if says(&overflow) => (" (compress the memory, or give it a larger context)", false),
            _ if says(&["insufficient_quota"]) => (" (the account has no credit left)", false),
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
        let quote = serde_json::from_str(body).ok().and_then(|body| message(&body));
        let quote = quote.unwrap_or_else(|| body.into());
        Self { what: format!("answered {status}{advice}"), quote, is_passing, wait }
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
