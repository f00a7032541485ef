//! Single values as an operator types them into a field.

use std::fmt;

use script::spelling;
use spm::{Quantity, Unit};

use crate::Mistake;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Count(u32),
    Quantity(Quantity),
}

impl Value {
    pub fn read(text: &str) -> Result<Self, Mistake> {
        let text = text.trim();
        let number = text.trim_end_matches(|c: char| c.is_alphabetic() || "°/".contains(c));
        let (number, symbol) = (number.trim_end(), &text[number.len()..]);
        let mistake = |why: &dyn fmt::Display| Mistake(format!("`{text}`: {why}."));
        if symbol.is_empty() {
            let why = "give a quantity with its unit, or a whole number";
            return number.parse().map(Self::Count).map_err(|_| mistake(&why));
        }
        let number = spelling::number(number).map_err(|error| mistake(&error))?;
        let unit = spelling::unit(symbol).ok_or_else(|| mistake(&"this unit is unknown"))?;
        Ok(Self::Quantity(unit.of(number)))
    }

    pub fn unit(self) -> Option<Unit> {
        match self {
            Self::Count(_) => None,
            Self::Quantity(quantity) => Some(quantity.unit),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(f),
            Self::Quantity(quantity) => quantity.fmt(f),
        }
    }
}

/// In the unit without a prefix.
pub fn quantity(text: &str, unit: Unit) -> Result<f64, Mistake> {
    match Value::read(text)? {
        Value::Quantity(quantity) if quantity.unit == unit => Ok(quantity.value),
        _ => Err(Mistake(format!("`{}`: expected a value in {}.", text.trim(), unit.symbol()))),
    }
}
