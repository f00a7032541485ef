//! From the terms that an operator typed to a permission.

use api::Terms;
use record::{Area, Bounds, Parking, Permission};
use spm::{ActionKind, Amps, Meters, Point, Seconds, Timestamp, Unit, Volts};
use strum::VariantArray;

use crate::Mistake;
use crate::values::quantity;

const LONGEST: Seconds = Seconds(7.0 * 24.0 * 3600.0);
const MOST_ATTEMPTS: u32 = 200;

type Read<T> = Result<T, Mistake>;

pub fn permission(terms: &Terms, now: Timestamp, simulated: bool) -> Read<Permission> {
    let positive = |unit| {
        move |text: &str| match quantity(text, unit)? {
            value if value > 0.0 => Ok(value),
            _ => Err(Mistake("this must be above zero.".into())),
        }
    };
    let pulse = optional("pulse", &terms.pulse, positive(Unit::Volts))?;
    let poke = optional("poke", &terms.poke, positive(Unit::Meters))?;
    let attempts = optional("attempts", &terms.attempts, attempts)?.unwrap_or(0);
    if (attempts > 0) != (pulse.is_some() || poke.is_some()) {
        let why = "Tip repair needs both: a number of attempts, and the strongest pulse or poke.";
        return Err(Mistake(why.into()));
    }
    let named = optional("actions", &terms.actions, actions)?;
    let mut actions = named.map_or_else(|| actions(Terms::USUAL_ACTIONS), Ok)?;
    for (kind, limit) in [(ActionKind::Pulse, pulse), (ActionKind::Poke, poke)] {
        match (limit, actions.contains(&kind)) {
            (Some(_), false) => actions.push(kind),
            (None, true) => return Err(Mistake(format!("Say how strong a {kind} may be."))),
            _ => {}
        }
    }
    let (from, to) =
        required("bias", &terms.bias, |text| pair(text, " to ", [Unit::Volts, Unit::Volts]))?;
    let (x, y) = optional("around", &terms.around, |text| pair(text, ",", [Unit::Meters; 2]))?
        .unwrap_or_default();
    let side = Meters(required("area", &terms.area, positive(Unit::Meters))?);
    let lasts = Seconds(required("lasts", &terms.lasts, positive(Unit::Seconds))?);
    let expires = now.checked_add(lasts.duration()).ok().filter(|_| lasts <= LONGEST);
    Ok(Permission {
        bounds: Bounds {
            actions,
            bias: (Volts(from.min(to)), Volts(from.max(to))),
            most_setpoint: Amps(required("setpoint", &terms.setpoint, positive(Unit::Amps))?),
            area: Area::around(Point { x: Meters(x), y: Meters(y) }, side * 0.5),
            most_pulse: Volts(pulse.unwrap_or(0.0)),
            most_poke: Meters(poke.unwrap_or(0.0)),
            attempts,
        },
        expires: expires.ok_or_else(|| Mistake("A permission lasts a week at most.".into()))?,
        parking: optional("park", &terms.park, parking)?.unwrap_or(Parking::Withdrawn),
        simulated,
    })
}

fn optional<T>(field: &str, text: &str, read: impl Fn(&str) -> Read<T>) -> Read<Option<T>> {
    let given = Some(text.trim()).filter(|text| !text.is_empty());
    given.map(read).transpose().map_err(|mistake| Mistake(format!("In `{field}`, {mistake}")))
}

fn required<T>(field: &str, text: &str, read: impl Fn(&str) -> Read<T>) -> Read<T> {
    optional(field, text, read)?.ok_or_else(|| Mistake(format!("A permission needs `{field}`.")))
}

fn pair(text: &str, between: &str, units: [Unit; 2]) -> Read<(f64, f64)> {
    match text.split(between).collect::<Vec<_>>()[..] {
        [first, second] => Ok((quantity(first, units[0])?, quantity(second, units[1])?)),
        _ => Err(Mistake(format!("give two values with `{}` between them.", between.trim()))),
    }
}

fn attempts(text: &str) -> Read<u32> {
    let count = text.parse().ok().filter(|count| *count <= MOST_ATTEMPTS);
    count.ok_or_else(|| Mistake(format!("give a whole number up to {MOST_ATTEMPTS}.")))
}

fn actions(text: &str) -> Read<Vec<ActionKind>> {
    let names = || ActionKind::VARIANTS.iter().map(|&kind| (kind, <&str>::from(kind)));
    let mut kinds = Vec::new();
    for word in text.split(',').map(str::trim) {
        let Some((kind, _)) = names().find(|(_, name)| name.eq_ignore_ascii_case(word)) else {
            let known: Vec<_> = names().map(|(_, name)| name).collect();
            return Err(Mistake(format!("`{word}` is none of {}.", known.join(", "))));
        };
        kinds.extend((!kinds.contains(&kind)).then_some(kind));
    }
    Ok(kinds)
}

fn parking(text: &str) -> Read<Parking> {
    if text.eq_ignore_ascii_case("withdrawn") {
        return Ok(Parking::Withdrawn);
    }
    let expected = |_| Mistake("give `withdrawn`, or a bias and a setpoint: `1 V, 10 pA`.".into());
    let (bias, setpoint) = pair(text, ",", [Unit::Volts, Unit::Amps]).map_err(expected)?;
    Ok(Parking::Tunnelling { bias: Volts(bias), setpoint: Amps(setpoint) })
}
