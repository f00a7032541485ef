//! Physical quantities: one type for each unit, and one way of printing them all.

use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};

use serde::{Deserialize, Serialize};

use crate::Timestamp;

/// Whether two values are the same once a controller has stored them as `f32`.
pub fn about_equal(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= 1e-6 * a.abs().min(b.abs())
}

/// A value whose unit is known only at run time, as when it is read from text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantity {
    /// In the unit without a prefix.
    pub value: f64,
    pub unit: Unit,
}

impl Quantity {
    /// Same unit, and the same value to within `f32` rounding.
    pub fn about(self, other: Self) -> bool {
        self.unit == other.unit && about_equal(self.value, other.value)
    }

    pub fn abs(self) -> Self {
        Self { value: self.value.abs(), ..self }
    }
}

/// The power of ten that an SI prefix stands for.
pub fn prefix_exponent(prefix: char) -> Option<i32> {
    Some(match prefix {
        'f' => -15,
        'p' => -12,
        'n' => -9,
        'u' | '\u{b5}' | '\u{3bc}' => -6,
        'm' => -3,
        'h' => 2,
        'k' => 3,
        'M' => 6,
        'G' => 9,
        'T' => 12,
        _ => return None,
    })
}

/// Prints with an SI prefix and six significant digits, which hides `f32` rounding.
/// A precision, as in `{:.3}`, sets the number of significant digits.
impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let symbol = self.unit.symbol();
        if !self.value.is_finite() {
            return write!(f, "{} {symbol}", self.value.to_string().replace("inf", "∞"));
        }
        let digits = f.precision().unwrap_or(6).max(1);
        let round = |value: f64| format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
        let value = round(self.value);
        let prefixes = self.unit.prefixes();
        if value == 0.0 {
            return write!(f, "0 {}{symbol}", self.unit.prefix_of_zero());
        }
        let fitting = prefixes.iter().rev().find(|(_, scale)| value.abs() >= *scale);
        let (prefix, scale) = fitting.unwrap_or(&prefixes[0]);
        write!(f, "{} {prefix}{symbol}", round(value / scale))
    }
}

macro_rules! units {
    ($($name:ident $symbol:literal, zero $zero:literal, [$($prefix:literal $scale:literal),+];)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Unit {
            $($name),+
        }

        impl Unit {
            pub const ALL: &[Self] = &[$(Self::$name),+];

            pub const fn symbol(self) -> &'static str {
                match self {
                    $(Self::$name => $symbol),+
                }
            }

            /// The prefixes that printing uses, smallest first.
            const fn prefixes(self) -> &'static [(&'static str, f64)] {
                match self {
                    $(Self::$name => &[$(($prefix, $scale)),+]),+
                }
            }

            const fn prefix_of_zero(self) -> &'static str {
                match self {
                    $(Self::$name => $zero),+
                }
            }
        }

        $(quantity_type!($name);)+
    };
}

macro_rules! quantity_type {
    ($name:ident) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub f64);

        impl $name {
            pub fn abs(self) -> Self {
                Self(self.0.abs())
            }

            pub fn min(self, other: Self) -> Self {
                Self(self.0.min(other.0))
            }

            pub fn max(self, other: Self) -> Self {
                Self(self.0.max(other.0))
            }

            /// The same value to within `f32` rounding.
            pub fn about(self, other: Self) -> bool {
                about_equal(self.0, other.0)
            }
        }

        impl From<$name> for Quantity {
            fn from(typed: $name) -> Self {
                Self { value: typed.0, unit: Unit::$name }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                Quantity::from(*self).fmt(f)
            }
        }

        impl Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
        }

        impl Sub for $name {
            type Output = Self;
            fn sub(self, other: Self) -> Self {
                Self(self.0 - other.0)
            }
        }

        impl Neg for $name {
            type Output = Self;
            fn neg(self) -> Self {
                Self(-self.0)
            }
        }

        impl Mul<f64> for $name {
            type Output = Self;
            fn mul(self, factor: f64) -> Self {
                Self(self.0 * factor)
            }
        }

        impl Div for $name {
            type Output = f64;
            fn div(self, other: Self) -> f64 {
                self.0 / other.0
            }
        }
    };
}

units! {
    Volts "V", zero "", ["µ" 1e-6, "m" 1e-3, "" 1.0];
    Amps "A", zero "p", ["f" 1e-15, "p" 1e-12, "n" 1e-9, "µ" 1e-6, "m" 1e-3, "" 1.0];
    Meters "m", zero "n", ["p" 1e-12, "n" 1e-9, "µ" 1e-6, "m" 1e-3, "" 1.0];
    Seconds "s", zero "", ["µ" 1e-6, "m" 1e-3, "" 1.0];
    Ohms "Ω", zero "", ["" 1.0, "k" 1e3, "M" 1e6, "G" 1e9, "T" 1e12];
    Degrees "deg", zero "", ["" 1.0];
    MetersPerSecond "m/s", zero "n", ["p" 1e-12, "n" 1e-9, "µ" 1e-6, "m" 1e-3, "" 1.0];
    Hertz "Hz", zero "", ["" 1.0, "k" 1e3, "M" 1e6];
    VoltsPerSecond "V/s", zero "", ["µ" 1e-6, "m" 1e-3, "" 1.0];
}

impl Div<Amps> for Volts {
    type Output = Ohms;
    fn div(self, current: Amps) -> Ohms {
        Ohms(self.0 / current.0)
    }
}

impl Div<Ohms> for Volts {
    type Output = Amps;
    fn div(self, resistance: Ohms) -> Amps {
        Amps(self.0 / resistance.0)
    }
}

impl Div<MetersPerSecond> for Meters {
    type Output = Seconds;
    fn div(self, speed: MetersPerSecond) -> Seconds {
        Seconds(self.0 / speed.0)
    }
}

impl Seconds {
    pub fn between(earlier: Timestamp, later: Timestamp) -> Self {
        Self(later.duration_since(earlier).as_secs_f64())
    }

    /// Negative and undefined times become zero.
    pub fn duration(self) -> std::time::Duration {
        std::time::Duration::try_from_secs_f64(self.0).unwrap_or_default()
    }

    /// Rounded for a person who is deciding whether to wait: `45 s`, `8.5 min`, `11 h`.
    pub fn roughly(self) -> String {
        match self.0 {
            ..90.0 => format!("{self:.2}"),
            ..5400.0 => format!("{:.1} min", self.0 / 60.0),
            _ => format!("{:.1} h", self.0 / 3600.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printing_hides_f32_rounding() {
        assert_eq!(Amps(f64::from(10e-12_f32)).to_string(), "10 pA");
        assert_eq!(Amps(f64::from(1e-9_f32)).to_string(), "1 nA");
        assert_eq!(Volts(f64::from(-1.2_f32)).to_string(), "-1.2 V");
        assert_eq!(Volts(0.1 + 0.2).to_string(), "300 mV");
    }

    #[test]
    fn printing_handles_the_edges() {
        assert_eq!(Meters(-0.0).to_string(), "0 nm");
        assert_eq!(Ohms(f64::INFINITY).to_string(), "∞ Ω");
        assert_eq!(Meters(5e-13).to_string(), "0.5 pm");
        assert_eq!(format!("{:.3}", Amps(999.7e-12)), "1 nA");
    }

    #[test]
    fn nothing_finite_is_about_infinity() {
        assert!(!about_equal(f64::INFINITY, 1e9));
        assert!(!about_equal(f64::NAN, f64::NAN));
    }
}
