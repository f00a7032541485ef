//! Small protrusions on flat ground. Being nearly points, they are pictures of the tip.

use std::f32::consts::TAU;

use crate::field::Field;
use crate::stats::median;

const LEAST_HEIGHT_M: f32 = 24e-12;
/// The ground around a bump is read on a circle of this radius.
const FOOT_M: f32 = 1.6e-9;
/// A bump is single if the ground is flat this far around it.
const SOLITUDE_M: f32 = 3.5e-9;
/// Summits closer than this are one bump.
const RESOLUTION_M: f32 = 0.7e-9;
const FURTHEST_TWIN_M: f32 = 8e-9;
const TWIN_TOLERANCE_M: f32 = 0.3e-9;
/// The tallest are kept, which bounds the cost of pairing them.
const MOST_BUMPS: usize = 128;

pub struct Bump {
    place_m: (f32, f32),
    height_m: f32,
    /// At half its height.
    pub width_m: f32,
    pub is_single: bool,
}

pub struct Twins {
    pub pairs: usize,
    pub distance_m: f32,
}

pub fn find(smoothed: &Field, pitch_m: (f32, f32), noise_m: f32) -> Vec<Bump> {
    let is_summit = |&(x, y): &(isize, isize)| {
        (-1..=1).all(|dx| (-1..=1).all(|dy| smoothed.at(x + dx, y + dy) <= smoothed.at(x, y)))
    };
    let least_m = LEAST_HEIGHT_M.max(6.0 * noise_m);
    let summits = smoothed.places().filter(is_summit);
    let mut candidates: Vec<_> =
        summits.filter_map(|at| bump_at(smoothed, pitch_m, at, least_m)).collect();
    candidates.sort_by(|a, b| b.height_m.total_cmp(&a.height_m));
    let mut bumps: Vec<Bump> = Vec::new();
    for bump in candidates {
        let is_apart =
            |other: &Bump| length(difference(bump.place_m, other.place_m)) > RESOLUTION_M;
        if bumps.len() < MOST_BUMPS && bumps.iter().all(is_apart) {
            bumps.push(bump);
        }
    }
    bumps
}

fn bump_at(
    field: &Field,
    pitch_m: (f32, f32),
    (x, y): (isize, isize),
    least_m: f32,
) -> Option<Bump> {
    const RAYS: usize = 32;
    const STRIDE_M: f32 = 0.05e-9;
    let along = |ray: usize, distance_m: f32| {
        let (sin, cos) = (TAU * ray as f32 / RAYS as f32).sin_cos();
        field.between(
            x as f32 + distance_m * cos / pitch_m.0,
            y as f32 + distance_m * sin / pitch_m.1,
        )
    };
    if field.at(x, y) - along(0, FOOT_M).min(along(RAYS / 2, FOOT_M)) < 0.5 * least_m {
        return None;
    }
    let mut foot: [f32; RAYS] = std::array::from_fn(|ray| along(ray, FOOT_M));
    let ground_m = median(&mut foot);
    let height_m = field.at(x, y) - ground_m;
    let is_ground = |z: f32| (z - ground_m).abs() < 0.4 * height_m;
    // A twin may stand on the circle, but a step or a slope may not cross it.
    let is_on_flat = foot.iter().all(|z| *z > ground_m - 0.5 * height_m)
        && foot.iter().filter(|z| is_ground(**z)).count() >= RAYS * 3 / 4;
    if !(height_m >= least_m && is_on_flat) {
        return None;
    }
    let distances = |from_m: f32, to_m: f32| {
        (0..((to_m - from_m) / STRIDE_M) as usize)
            .map(move |index| from_m + STRIDE_M * (index as f32 + 0.5))
    };
    let mut radii: [f32; RAYS] = std::array::from_fn(|ray| {
        let is_high = |distance_m: &f32| along(ray, *distance_m) > ground_m + 0.5 * height_m;
        distances(0.0, FOOT_M).take_while(is_high).count() as f32 * STRIDE_M
    });
    let radius_m = median(&mut radii);
    let is_clear = |ray| distances(2.0 * radius_m, SOLITUDE_M).all(|d| is_ground(along(ray, d)));
    Some(Bump {
        place_m: (x as f32 * pitch_m.0, y as f32 * pitch_m.1),
        height_m,
        width_m: 2.0 * radius_m,
        is_single: (0..RAYS).all(is_clear),
    })
}

/// The pairs at the commonest offset between bumps. Rows of three or more are the sample's own.
pub fn twins(bumps: &[Bump]) -> Option<Twins> {
    let mut links = Vec::new();
    for (from, first) in bumps.iter().enumerate() {
        let offsets = bumps.iter().map(|second| difference(second.place_m, first.place_m));
        let near = offsets
            .enumerate()
            .filter(|(to, offset)| *to != from && length(*offset) <= FURTHEST_TWIN_M);
        links.extend(near.map(|(to, offset)| (from, to, offset)));
    }
    let alike = |wanted| {
        links.iter().filter(move |link| length(difference(link.2, wanted)) <= TWIN_TOLERANCE_M)
    };
    // An offset that most bumps share is found among the links of the tallest few.
    let candidates = links.iter().take_while(|(from, ..)| *from < 16).map(|link| link.2);
    let commonest = candidates.max_by_key(|offset| alike(*offset).count())?;
    let mut uses = [0_u8; MOST_BUMPS];
    for &(from, to, _) in alike(commonest) {
        uses[from] += 1;
        uses[to] += 1;
    }
    let pairs = alike(commonest).filter(|(from, to, _)| uses[*from] == 1 && uses[*to] == 1).count();
    Some(Twins { pairs, distance_m: length(commonest) })
}

fn difference(a: (f32, f32), b: (f32, f32)) -> (f32, f32) {
    (a.0 - b.0, a.1 - b.1)
}

fn length((x, y): (f32, f32)) -> f32 {
    x.hypot(y)
}
