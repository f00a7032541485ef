//! Questions and answers with one device, kept in step. Every call blocks.
//!
//! Replies carry no mark of their question. So after any trouble the device is asked for its
//! identity, and all that comes before that answer is thrown away. Since a surplus line looks like
//! an answer, replies count only once the identity has followed them as the very next line.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use spm::InstrumentError::{self, Rejected, Unanswered, Unreachable};

use super::profile::{Profile, Style};
use crate::serial::{Address, Wire};

const ACK: &str = "\u{6}";
const NAK: &str = "\u{15}";
const ENQ: &str = "\u{5}";
/// For what an earlier program's questions may still bring.
const AFTER_OPENING: Duration = Duration::from_millis(100);
const MOST_QUOTED_CHARS: usize = 80;

pub struct Conversation {
    pub profile: Arc<Profile>,
    address: Address,
    wire: Option<Wire>,
    /// Known for as long as questions and answers are in step.
    identity: Option<String>,
    quiet_until: Instant,
    /// The last line that was not the one awaited.
    skipped: Option<String>,
}

impl Conversation {
    pub fn new(profile: Arc<Profile>, address: Address) -> Self {
        let quiet_until = Instant::now();
        Self { profile, address, wire: None, identity: None, quiet_until, skipped: None }
    }

    /// Opens the line and gets in step, unless that is so already. Nothing else is sent to a
    /// device until this has succeeded.
    pub fn identify(&mut self) -> Result<String, InstrumentError> {
        if let Some(identity) = &self.identity {
            return Ok(identity.clone());
        }
        self.prepare().map_err(|error| {
            self.wire = None;
            Unreachable(format!("cannot open {}: {error}", self.address))
        })?;
        let profile = self.profile.clone();
        let (query, expected) = (&profile.identity.query, &profile.identity.starts_with);
        match self.exchange(query, Some(&|line| line.starts_with(expected))) {
            Ok(identity) => Ok(self.identity.insert(quotable(&identity)).clone()),
            Err(error) => Err(Unreachable(match self.skipped.take() {
                Some(other) => format!(
                    "{} is not a {}: it answered `{query}` with {other:?}",
                    self.address, profile.title
                ),
                None => error.to_string(),
            })),
        }
    }

    pub fn ask(&mut self, query: &str) -> Result<String, InstrumentError> {
        self.identify()?;
        let reply = self.exchange(query, Some(&|_| true))?;
        // An identity can be late too.
        if reply.starts_with(&self.profile.identity.starts_with) {
            return Err(self.out_of_step(query, &reply));
        }
        Ok(reply)
    }

    /// Proves that the replies so far were the answers to their questions.
    pub fn confirm_step(&mut self) -> Result<(), InstrumentError> {
        let (identity, query) = (self.identify()?, self.profile.identity.query.clone());
        let reply = self.exchange(&query, Some(&|_| true))?;
        if quotable(&reply) == identity { Ok(()) } else { Err(self.out_of_step(&query, &reply)) }
    }

    fn out_of_step(&mut self, query: &str, reply: &str) -> InstrumentError {
        self.lose_step();
        Unanswered(format!("{} answered `{query}` with {:?}", self.address, quotable(reply)))
    }

    pub fn command(&mut self, command: &str) -> Result<(), InstrumentError> {
        self.identify()?;
        self.exchange(command, None).map(drop)
    }

    /// For a reply that made no sense, and so may have been the answer to something else.
    pub fn lose_step(&mut self) {
        self.identity = None;
    }

    fn prepare(&mut self) -> io::Result<()> {
        if let Some(wire) = &mut self.wire {
            return wire.discard(Duration::ZERO);
        }
        let wire = self.wire.insert(Wire::open(&self.address, self.profile.serial)?);
        let exchange = &self.profile.exchange;
        for message in &exchange.on_open {
            wire.send(&format!("{message}{}", exchange.send_end))?;
            std::thread::sleep(Duration::from_millis(exchange.gap_ms));
        }
        wire.discard(AFTER_OPENING)
    }

    fn exchange(&mut self, message: &str, reply: Awaited) -> Result<String, InstrumentError> {
        std::thread::sleep(self.quiet_until.saturating_duration_since(Instant::now()));
        self.skipped = None;
        // A line that is broken fails the exchange itself.
        let has_spoken = |wire: &mut Wire| matches!(wire.is_silent(Duration::ZERO), Ok(false));
        if self.identity.is_some() && self.wire.as_mut().is_some_and(has_spoken) {
            self.lose_step();
            return Err(Unreachable(format!("{} sent a line unasked", self.address)));
        }
        let outcome = self.send_and_receive(message, reply);
        self.quiet_until = Instant::now() + Duration::from_millis(self.profile.exchange.gap_ms);
        let problem = match outcome {
            Ok(Some(line)) if line == NAK => {
                return Err(Rejected(format!("{} refused `{message}`", self.address)));
            }
            Ok(Some(line)) => return Ok(line),
            Ok(None) => format!("no answer within {} ms", self.profile.exchange.timeout_ms),
            Err(error) => {
                self.wire = None;
                error.to_string()
            }
        };
        self.lose_step();
        Err(Unanswered(format!("`{message}` to {}: {problem}", self.address)))
    }

    fn send_and_receive(&mut self, message: &str, reply: Awaited) -> io::Result<Option<String>> {
        let exchange = &self.profile.exchange;
        let wire = self.wire.as_mut().ok_or(io::ErrorKind::NotConnected)?;
        let deadline = Instant::now() + Duration::from_millis(exchange.timeout_ms);
        let is_receipt = |line: &str| line == ACK || line == NAK;
        let mut next = |wire: &mut Wire, fits: &dyn Fn(&str) -> bool| {
            while let Some(line) = wire.line(&exchange.reply_end, deadline)? {
                match line.trim() {
                    "" => {}
                    line if fits(line) => return Ok(Some(line.to_owned())),
                    line => self.skipped = Some(quotable(line)),
                }
            }
            io::Result::Ok(None)
        };
        wire.send(&format!("{message}{}", exchange.send_end))?;
        if exchange.style == Style::AckEnq {
            let receipt = next(wire, &is_receipt)?;
            if receipt.as_deref() != Some(ACK) || reply.is_none() {
                return Ok(receipt);
            }
            wire.send(ENQ)?;
        }
        match reply {
            Some(fits) => next(wire, &|line| !is_receipt(line) && fits(line)),
            None => Ok(Some(String::new())),
        }
    }
}

/// Which line is the reply, if there is to be one.
type Awaited<'a> = Option<&'a dyn Fn(&str) -> bool>;

/// A device's text, fit for a message or a file's header.
pub fn quotable(text: &str) -> String {
    text.chars().filter(|c| !c.is_control()).take(MOST_QUOTED_CHARS).collect()
}
