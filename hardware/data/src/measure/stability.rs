//! Signs that the tip's apex moved while it scanned.

use crate::field::Field;
use crate::stats::centre_and_spread;

const LEAST_JUMP_M: f32 = 15e-12;
/// Lines are compared in stretches of this many pixels.
const STRETCH: usize = 16;

/// The lines with two stretches in a row that stand above the line before, or below it. A fine real
/// image has single ones too, from vibration and from whatever moves on the sample.
///
/// With a retrace, it is the difference between the two that is compared. That cancels the sample,
/// and what lag and hysteresis leave of it hardly changes from one line to the next.
pub fn jumpy_lines(field: &Field, retrace: Option<&Field>) -> usize {
    let value = |x, y| field.at(x, y) - retrace.map_or(0.0, |retrace| retrace.at(x, y));
    let jump = |left: isize, y: isize| {
        let changes = (left..left + STRETCH as isize).map(|x| value(x, y) - value(x, y - 1));
        let changes: Vec<_> = changes.filter(|change| change.is_finite()).collect();
        let is_whole = changes.len() == STRETCH;
        let (change_m, spread_m) = centre_and_spread(changes);
        let is_jump = is_whole && change_m.abs() > LEAST_JUMP_M.max(2.0 * spread_m);
        is_jump.then_some(change_m > 0.0)
    };
    let is_jumpy = |y: &isize| {
        let lefts = (0..field.width as isize).step_by(STRETCH);
        let jumps: Vec<_> = lefts.map(|left| jump(left, *y)).collect();
        jumps.windows(2).any(|pair| pair[0].is_some() && pair[0] == pair[1])
    };
    (1..field.height as isize).filter(is_jumpy).count()
}

/// The first line at which Z shifts across the whole width, as it does when the tip changes.
pub fn lasting_shift(relief: &Field) -> Option<usize> {
    const REACH: isize = 2;
    let shifts = |y: isize, sign: f32| {
        let rise_m = |x| relief.at(x, y + REACH) - relief.at(x, y - REACH);
        let risen = (0..relief.width as isize).filter(|x| sign * rise_m(*x) > 1.3 * LEAST_JUMP_M);
        10 * risen.count() >= 8 * relief.width
    };
    (0..relief.height).find(|y| [1.0, -1.0].into_iter().any(|sign| shifts(*y as isize, sign)))
}
