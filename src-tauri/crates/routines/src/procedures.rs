//! Scripts saved under a name. A parameter's value is parsed and printed afresh, so nothing but a
//! quantity or a whole number can enter the script through it.

use std::collections::BTreeMap;
use std::ops::Range;

use journal::Journal;
use record::{Body, Entry, Mode, Parameter, Procedure, Run, RunId, Status};
use script::{Script, spelling};

use crate::values::Value;
use crate::{Error, Mistake};

const KEY: &str = "procedure ";
const LONGEST_NAME: usize = 64;

type Values<'a> = BTreeMap<&'a str, Value>;

pub fn list(journal: &Journal) -> Result<Vec<Procedure>, Error> {
    Ok(journal.all_kept(KEY)?)
}

pub fn find(journal: &Journal, name: &str) -> Result<Procedure, Error> {
    Ok(journal.kept(&key(name))?.ok_or_else(|| unknown(name))?)
}

pub fn remove(journal: &Journal, name: &str) -> Result<(), Error> {
    if journal.discard(&key(name))? { Ok(()) } else { Err(unknown(name).into()) }
}

pub fn save(
    journal: &Journal,
    name: &str,
    text: &str,
    parameters: &[Parameter],
    replace: bool,
) -> Result<Procedure, Error> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    if !(name.starts_with(char::is_alphanumeric) && name.chars().all(is_plain))
        || name.chars().count() > LONGEST_NAME
    {
        let rule = format!("up to {LONGEST_NAME} letters, digits, `-`, `_` and `.`");
        return Err(Mistake(format!("A procedure's name is one word of {rule}.")).into());
    }
    if !replace && journal.value(&key(name))?.is_some() {
        return Err(Mistake(format!("There is a procedure `{name}` already.")).into());
    }
    let defaults = read(parameters)?;
    let mut script = text.trim_start_matches('\u{feff}').trim().to_owned();
    if !defaults.is_empty() && placeholders(&script).next().is_none() {
        // Printed afresh, each value has one spelling to look for.
        script = script.parse::<Script>()?.to_string();
    }
    for (name, value) in &defaults {
        if !placeholders(&script).any(|(_, found)| found == *name) {
            script = with_placeholder(&script, name, *value)?;
        }
    }
    filled(&script, &defaults)?;
    let parameter = |(name, value): (&str, Value)| Parameter {
        name: name.to_owned(),
        value: value.to_string(),
    };
    let parameters = defaults.into_iter().map(parameter).collect();
    let procedure = Procedure { name: name.to_owned(), script, parameters, saved: journal.now() };
    journal.keep(&key(name), &procedure)?;
    Ok(procedure)
}

/// The procedure's script with these values, and the defaults for the rest.
pub fn bind(procedure: &Procedure, given: &[Parameter]) -> Result<Script, Error> {
    let mut values = read(&procedure.parameters)?;
    for (name, value) in read(given)? {
        let why = match values.insert(name, value) {
            Some(default) if default.unit() == value.unit() => continue,
            Some(default) => format!("`{name}` takes a value such as {default}, not {value}."),
            None => format!("`{}` has no parameter `{name}`.", procedure.name),
        };
        return Err(Mistake(why).into());
    }
    filled(&procedure.script, &values)
}

/// The plans of a run that went ahead. One that was declined or refused is no part of it.
pub fn script_of_run(journal: &Journal, run: RunId) -> Result<String, Error> {
    let Run { request, mode, status, .. } = journal.run(run)?.ok_or(journal::Error::NoRun(run))?;
    let (mut scripts, mut proposed) = (Vec::new(), None);
    for Entry { body, .. } in journal.entries(run)? {
        match body {
            Body::Plan { script, .. } => proposed = Some(script),
            Body::Approval { granted: false, .. } => proposed = None,
            // The operator's own, or a watch's, and no sign that the plan went ahead.
            Body::Intent { action: spm::Action::Withdraw, .. } => {}
            Body::Approval { granted: true, .. }
            | Body::Intent { .. }
            | Body::Log { .. }
            | Body::Declaration { .. } => scripts.extend(proposed.take()),
            _ => {}
        }
    }
    if !scripts.is_empty() {
        return Ok(scripts.join("; "));
    }
    // A typed script that needs no approval, such as `read`, leaves none of those signs.
    match request.parse::<Script>() {
        Ok(typed) if (mode, status) == (Mode::Agent, Status::Done) => Ok(typed.to_string()),
        _ => Err(Mistake(format!("Run {run} ran no script.")).into()),
    }
}

fn key(name: &str) -> String {
    format!("{KEY}{}", name.to_lowercase())
}

fn unknown(name: &str) -> Mistake {
    Mistake(format!("There is no procedure `{name}`."))
}

fn read(parameters: &[Parameter]) -> Result<Values<'_>, Mistake> {
    let mut values = Values::new();
    for Parameter { name, value } in parameters {
        if !name.starts_with(char::is_alphabetic) || !name.chars().all(is_name_char) {
            let why = "a letter, then letters, digits and `_`";
            return Err(Mistake(format!("`{name}` is no name for a parameter: use {why}.")));
        }
        if values.insert(name, Value::read(value)?).is_some() {
            return Err(Mistake(format!("`{name}` is given twice.")));
        }
    }
    Ok(values)
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn placeholders(script: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    script.match_indices('$').filter_map(|(start, _)| {
        let name = script[start + 1..].split(|c| !is_name_char(c)).next()?;
        name.starts_with(char::is_alphabetic).then(|| (start..start + 1 + name.len(), name))
    })
}

/// Whether a value here is the whole of one, so that no sign, digit or unit runs into it.
fn stands_alone(script: &str, place: &Range<usize>) -> bool {
    let (before, after) = (&script[..place.start], &script[place.end..]);
    let next_word = after.trim_start_matches(' ').split([' ', ';', ',', ':', '\n', '\r']).next();
    before.ends_with(|c: char| c.is_whitespace() || ",=".contains(c))
        && after.chars().next().is_none_or(|c| c.is_whitespace() || ";,:}".contains(c))
        && next_word.and_then(spelling::unit).is_none()
}

fn with_placeholder(script: &str, name: &str, value: Value) -> Result<String, Mistake> {
    let printed = value.to_string();
    let places = script.rmatch_indices(&printed).map(|(start, _)| start..start + printed.len());
    let mut marked = script.to_owned();
    for place in places.filter(|place| stands_alone(script, place)) {
        marked.replace_range(place, &format!("${name}"));
    }
    let absent = || Mistake(format!("The script has neither `${name}` nor the value {printed}."));
    (marked != script).then_some(marked).ok_or_else(absent)
}

fn filled(script: &str, values: &Values<'_>) -> Result<Script, Error> {
    let (mut text, mut copied) = (String::new(), 0);
    for (place, name) in placeholders(script) {
        let value = values.get(name);
        let value = value.ok_or_else(|| Mistake(format!("`${name}` needs a default value.")))?;
        if !stands_alone(script, &place) {
            let why = format!("`${name}` must stand for a whole value, with its sign and unit.");
            return Err(Mistake(why).into());
        }
        text += &format!("{}{value}", &script[copied..place.start]);
        copied = place.end;
    }
    Ok((text + &script[copied..]).parse()?)
}
