//! Which values a picture's colour scale spans, in the window, in thumbnails and in exports.

use crate::value_range;

/// With all values in the scale, a spike or a step in one corner would darken all the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ColorRange {
    Full,
    /// The middle 99%, but no further from the middle 90% than that is wide.
    #[default]
    Automatic,
    /// The middle 90%.
    Middle,
}

impl ColorRange {
    /// The values at the bottom and at the top of the scale.
    pub fn ends(self, values: &[f32]) -> (f32, f32) {
        match self {
            Self::Full => value_range(values, 0.0),
            Self::Middle => value_range(values, 0.05),
            Self::Automatic => {
                let (low, high) = value_range(values, 0.005);
                let (inner_low, inner_high) = Self::Middle.ends(values);
                let reach =
                    if inner_high > inner_low { inner_high - inner_low } else { high - low };
                (low.max(inner_low - reach), high.min(inner_high + reach))
            }
        }
    }
}
