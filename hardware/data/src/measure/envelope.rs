//! Seeing past a deep corrugation, such as that of Si(111)-7×7, to the terraces under it.

use crate::field::Field;
use crate::stats::value_range;

/// Hollows up to this wide belong to the corrugation.
const WIDEST_HOLLOW_M: f32 = 1.6e-9;
/// Whatever is narrower than this stands on a terrace, and is no part of it.
const NARROWEST_TERRACE_M: f32 = 4.5e-9;
/// A surface is corrugated if this share of it lies this deep in a hollow.
const HOLLOW_SHARE: f32 = 0.07;
const HOLLOW_M: f32 = 15e-12;

/// The image with its hollows filled up to the tops of the atoms, or `None` if it has few.
pub fn filled(smoothed: &Field) -> Option<Field> {
    let pitch_m = smoothed.pitch_m()?;
    let swept = |field: &Field, side_m: f32, picks: [fn(f32, f32) -> f32; 2]| {
        let reach = |pitch_m: f32| (0.5 * side_m / pitch_m).round().max(1.0) as usize;
        let sweep = |field: Field, pick| spread(field, (reach(pitch_m.0), reach(pitch_m.1)), pick);
        picks.into_iter().fold(field.clone(), sweep)
    };
    let closed = swept(smoothed, WIDEST_HOLLOW_M, [f32::max, f32::min]);
    let depths: Vec<_> = closed.values.iter().zip(&smoothed.values).map(|(a, b)| a - b).collect();
    if value_range(&depths, HOLLOW_SHARE).1 < HOLLOW_M {
        return None;
    }
    let mut ground = swept(&closed, NARROWEST_TERRACE_M, [f32::min, f32::max]);
    for (ground, &own) in ground.values.iter_mut().zip(&smoothed.values) {
        *ground = if own.is_finite() { own.max(*ground) } else { own };
    }
    Some(ground)
}

/// Each pixel becomes the pick of those within `reach`, across and down. The reach nearly doubles
/// with each pass, so fine pixels cost little more than coarse ones.
fn spread(mut field: Field, reach: (usize, usize), pick: fn(f32, f32) -> f32) -> Field {
    for (reach, (dx, dy)) in
        [(reach.0.min(field.width), (1, 0)), (reach.1.min(field.height), (0, 1))]
    {
        let mut done = 0;
        while done < reach {
            let stride = (done + 1).min(reach - done);
            let (dx, dy) = (dx * stride as isize, dy * stride as isize);
            let picked = |(x, y)| {
                pick(field.at(x, y), pick(field.at(x - dx, y - dy), field.at(x + dx, y + dy)))
            };
            field.values = field.places().map(picked).collect();
            done += stride;
        }
    }
    field
}
