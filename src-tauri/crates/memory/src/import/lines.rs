//! JSON Lines: an object for each turn.

use record::EntryId;
use serde_json::{Map, Value};

use super::{Item, MOST_ENTRIES, Problem, When};

type Object = Map<String, Value>;

pub(super) fn read(text: &str) -> Result<Vec<Item>, Problem> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let items =
        lines.map(|(number, line)| item(number, line).map_err(|why| Problem::Line(number, why)));
    let has_text =
        |item: &Result<Item, _>| !item.as_ref().is_ok_and(|it| it.text.trim().is_empty());
    items.filter(has_text).take(MOST_ENTRIES + 1).collect()
}

fn item(line: usize, json: &str) -> Result<Item, String> {
    let object: Object = serde_json::from_str(json).map_err(|cause| {
        format!("it is not one whole JSON object (see column {})", cause.column())
    })?;
    let flag = |name: &str| match object.get(name) {
        None | Some(Value::Null) => Ok(false),
        Some(value) => value.as_bool().ok_or_else(|| format!("`{name}` must be true or false")),
    };
    let exported_as = object.get("entry").and_then(Value::as_u64);
    Ok(Item {
        line,
        at: field(&object, &["time", "timestamp", "date"])?
            .as_deref()
            .map(time)
            .transpose()?
            .flatten(),
        thread: field(&object, &["thread"])?.unwrap_or_default(),
        reference: field(&object, &["ref", "id"])?,
        speaker: field(&object, &["speaker", "role", "author"])?.unwrap_or_default(),
        text: field(&object, &["text", "content"])?.ok_or("it has no `text`")?,
        caveat: field(&object, &["caveat"])?.filter(|it| !it.trim().is_empty()),
        simulated: flag("simulated")?,
        is_time_guessed: flag("time_guessed")?,
        exported_as: exported_as.and_then(|id| id.try_into().ok()).map(EntryId),
    })
}

/// The first of these that the object has, in any case.
fn field(object: &Object, names: &[&str]) -> Result<Option<String>, String> {
    let named = |name: &&str| {
        object.iter().find(|(key, value)| key.trim().eq_ignore_ascii_case(name) && !value.is_null())
    };
    match names.iter().find_map(named) {
        None => Ok(None),
        Some((_, Value::String(text))) => Ok(Some(text.clone())),
        Some((_, Value::Number(number))) => Ok(Some(number.to_string())),
        Some((key, _)) => Err(format!("`{key}` must be a string")),
    }
}

fn time(text: &str) -> Result<Option<When>, String> {
    let text = text.trim();
    match When::read(text) {
        None if !text.is_empty() => {
            Err(format!("`{text:.40}` is no time. Write it like 2023-05-07 or 2023-05-07T14:30"))
        }
        at => Ok(at),
    }
}
