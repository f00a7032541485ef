//! From replies to readings, and from a level to a command.

use std::collections::HashMap;
use std::num::NonZeroUsize;

use spm::InstrumentError::{self, Rejected, Unanswered, Unreachable};
use spm::device::{Amount, Beyond, DeviceReading, Level, Span, Written};

use super::conversation::{Conversation, quotable};
use super::profile::{Check, Codes, Reading, SLOT, Setting};

type Outcome<T> = Result<T, InstrumentError>;

/// One round of questions, none of which is asked twice, so that a value and its status come
/// from the same reply.
pub struct Round<'a> {
    conversation: &'a mut Conversation,
    replies: HashMap<String, String>,
}

impl<'a> Round<'a> {
    pub fn new(conversation: &'a mut Conversation) -> Self {
        Self { conversation, replies: HashMap::new() }
    }

    /// Fails if the device does not answer. A reading that it calls void has no value.
    pub fn readings(mut self) -> Outcome<Vec<DeviceReading>> {
        let profile = self.conversation.profile.clone();
        let read = |reading: &Reading| {
            let value = match self.amount(reading) {
                Err(Rejected(why)) => Err(why),
                outcome => Ok(outcome?),
            };
            let beyond = self.beyond(reading);
            Ok(DeviceReading { name: reading.name.clone(), value, beyond })
        };
        let readings = profile.readings.iter().map(read).collect::<Outcome<_>>()?;
        self.conversation.confirm_step()?;
        Ok(readings)
    }

    /// `None` if it cannot be read back.
    pub fn level(mut self, setting: &Setting) -> Outcome<Option<Level>> {
        Ok(self.before_writing(setting)?.map(|number| level_of(setting, number)))
    }

    pub fn write(mut self, setting: &Setting, level: &Level) -> Outcome<Written> {
        let number = spelled(setting, level).map_err(Rejected)?;
        let before = self.before_writing(setting).map_err(|error| match error {
            Unanswered(why) => Unreachable(why),
            other => other,
        })?;
        self.conversation.command(&setting.command.replace(SLOT, &number))?;
        self.replies.clear();
        // From here on, trouble leaves the write in doubt.
        let in_doubt = |error: InstrumentError| Unanswered(error.to_string());
        if let Some(status) = self.error_status().map_err(in_doubt)? {
            return Err(Rejected(format!("the device refused it, with status {status}")));
        }
        let Some((before, after)) = before.zip(self.read_back(setting).map_err(in_doubt)?) else {
            return Ok(Written::Blind);
        };
        self.conversation.confirm_step().map_err(in_doubt)?;
        let as_asked = number.parse().is_ok_and(|sent: f64| {
            (after - sent).abs() <= setting.tolerance || spm::about_equal(after, sent)
        });
        let [before, after] = [before, after].map(|number| level_of(setting, number));
        Ok(Written::ReadBack { before, after, as_asked })
    }

    fn before_writing(&mut self, setting: &Setting) -> Outcome<Option<f64>> {
        setting.checks.iter().try_for_each(|check| self.check(check, ""))?;
        let before = self.read_back(setting)?;
        // An error from earlier must not be blamed on this write.
        self.error_status()?;
        self.conversation.confirm_step()?;
        Ok(before)
    }

    fn read_back(&mut self, setting: &Setting) -> Outcome<Option<f64>> {
        setting.read_back.as_ref().map(|query| self.number(query, setting.field)).transpose()
    }

    fn error_status(&mut self) -> Outcome<Option<u32>> {
        let Some(errors) = self.conversation.profile.exchange.errors.clone() else {
            return Ok(None);
        };
        let status = self.number(&errors.query, NonZeroUsize::MIN)? as u32;
        Ok((status & errors.mask != 0).then_some(status))
    }

    fn amount(&mut self, reading: &Reading) -> Outcome<Amount> {
        reading.checks.iter().try_for_each(|check| self.check(check, &reading.query))?;
        let unit = match &reading.units {
            Some(units) => {
                let code = self.number(&units.query, NonZeroUsize::MIN)?;
                let unknown = || Rejected(format!("its profile has no unit numbered {code}"));
                name_of(&units.codes, code).ok_or_else(unknown)?.clone()
            }
            None => reading.unit.clone().unwrap_or_default(),
        };
        Ok(Amount::new(self.number(&reading.query, reading.field)?, unit))
    }

    /// From the replies so far. Any other fault leaves the reading plainly unknown.
    fn beyond(&self, reading: &Reading) -> Option<Beyond> {
        for check in &reading.checks {
            let code = self.replied(check.query.as_ref().unwrap_or(&reading.query), check.field)?;
            let is_among = |codes: &[i32]| codes.iter().any(|&it| f64::from(it) == code);
            if !is_among(&check.is) {
                let above = is_among(&check.above).then_some(Beyond::Above);
                return above.or(is_among(&check.below).then_some(Beyond::Below));
            }
        }
        None
    }

    fn replied(&self, query: &str, field: NonZeroUsize) -> Option<f64> {
        let mut fields =
            self.replies.get(query)?.split(self.conversation.profile.exchange.separator);
        fields.nth(field.get() - 1)?.trim().parse().ok().filter(|number: &f64| number.is_finite())
    }

    fn check(&mut self, check: &Check, own_query: &str) -> Outcome<()> {
        let code = self.number(check.query.as_deref().unwrap_or(own_query), check.field)?;
        if check.is.iter().any(|&good| f64::from(good) == code) {
            return Ok(());
        }
        let meaning = name_of(&check.codes, code).cloned().unwrap_or(format!("code {code}"));
        Err(Rejected(format!("{}: {meaning}", check.otherwise)))
    }

    fn number(&mut self, query: &str, field: NonZeroUsize) -> Outcome<f64> {
        if !self.replies.contains_key(query) {
            self.replies.insert(query.to_owned(), self.conversation.ask(query)?);
        }
        self.replied(query, field).ok_or_else(|| {
            self.conversation.lose_step();
            let reply = quotable(&self.replies[query]);
            Unanswered(format!("the reply to `{query}`, {reply:?}, has no number in field {field}"))
        })
    }
}

fn name_of(codes: &Codes, wanted: f64) -> Option<&String> {
    codes.iter().find(|&(_, &code)| f64::from(code) == wanted).map(|(name, _)| name)
}

/// The number that goes into the command.
fn spelled(setting: &Setting, level: &Level) -> Result<String, String> {
    let position = setting.span().admit(level)?;
    let number = match (setting.choices().get(position as usize), setting.decimals) {
        (Some((_, code)), _) => return Ok(code.to_string()),
        (None, Some(decimals)) => format!("{position:.*}", usize::from(decimals)),
        (None, None) => position.to_string(),
    };
    // The gate judged the value as it was asked for, so no other may be sent.
    if number.parse().is_ok_and(|rounded| spm::about_equal(rounded, position)) {
        Ok(number)
    } else {
        Err(format!("it has more decimals than the device takes; the nearest is {number}"))
    }
}

fn level_of(setting: &Setting, number: f64) -> Level {
    if let Span::Between { unit, .. } = setting.span() {
        return Level::Amount(Amount::new(number, unit));
    }
    let choice = setting.choices().into_iter().find(|&(_, code)| f64::from(code) == number);
    Level::Choice(choice.map_or(format!("code {number}"), |(name, _)| name.clone()))
}
