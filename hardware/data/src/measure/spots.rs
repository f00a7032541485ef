//! Small bumps and dips on flat ground. Being nearly points, they are pictures of the tip.

use std::f32::consts::TAU;

use crate::field::Field;
use crate::stats::median;

const RAYS: usize = 32;
/// A peak has begun to fall this far from its summit.
const FLANK_M: f32 = 0.8e-9;
/// The ground around a bump is read on a circle of this radius.
const FOOT_M: f32 = 1.6e-9;
/// A bump is single if the ground is flat this far around it.
const SOLITUDE_M: f32 = 3.5e-9;
/// The twin of anything lower might pass for flat ground.
const LEAST_SINGLE_M: f32 = 24e-12;
/// Summits closer than this are one bump.
const RESOLUTION_M: f32 = 0.7e-9;
const FURTHEST_TWIN_M: f32 = 8e-9;
const TWIN_TOLERANCE_M: f32 = 0.3e-9;
/// The tallest are kept, which bounds the cost of pairing them.
const MOST_SPOTS: usize = 128;

/// What to look for.
#[derive(Clone, Copy)]
pub struct Kind {
    pub name: &'static str,
    sign: f32,
    least_m: f32,
    /// The most that a sharp tip makes of the smallest of them.
    narrow_m: f32,
    /// With less ground than this for each, they are the hollows of a lattice.
    least_room_m2: f32,
}

/// Adatoms and small clusters.
pub const BUMPS: Kind =
    Kind { name: "bumps", sign: 1.0, least_m: 24e-12, narrow_m: 1.05e-9, least_room_m2: 0.0 };
/// Such as CO. A second apex goes on tunnelling beside one, which leaves it very shallow.
pub const DIPS: Kind =
    Kind { name: "dips", sign: -1.0, least_m: 9e-12, narrow_m: 0.9e-9, least_room_m2: 20e-18 };

/// A summit from which the ground falls away on every side, whatever stands beside it.
#[derive(Clone, Copy)]
struct Peak {
    pixel: (isize, isize),
    place_m: (f32, f32),
    fall_m: f32,
}

/// A peak that is round, and stands on flat ground.
pub struct Spot {
    /// At half its height, without what smoothing added.
    pub width_m: f32,
    pub is_narrow: bool,
    pub is_single: bool,
}

#[derive(Clone, Copy)]
pub struct Twins {
    pub pairs: usize,
    /// Of all peaks, the share that is in those pairs.
    pub share: f32,
    pub distance_m: f32,
}

/// Dips are found as the bumps of the image turned over.
pub fn find(smoothed: &Field, pitch_m: (f32, f32), kind: Kind) -> (Vec<Spot>, Option<Twins>) {
    let values = smoothed.values.iter().map(|z| kind.sign * z).collect();
    let field = &Field { values, ..*smoothed };
    let kind = Kind { least_m: kind.least_m.max(6.0 * field.noise()), ..kind };
    let is_summit = |&(x, y): &(isize, isize)| {
        (-1..=1).all(|dx| (-1..=1).all(|dy| field.at(x + dx, y + dy) <= field.at(x, y)))
    };
    let summits = field.places().filter(is_summit);
    let mut candidates: Vec<_> =
        summits.filter_map(|at| peak_at(field, pitch_m, at, kind)).collect();
    let area_m2 = field.measured().count() as f32 * pitch_m.0 * pitch_m.1;
    if candidates.len() as f32 * kind.least_room_m2 > area_m2 {
        return (Vec::new(), None);
    }
    candidates.sort_by(|a, b| b.fall_m.total_cmp(&a.fall_m));
    let mut peaks: Vec<Peak> = Vec::new();
    for peak in candidates {
        let is_apart =
            |other: &Peak| length(difference(peak.place_m, other.place_m)) > RESOLUTION_M;
        if peaks.len() < MOST_SPOTS && peaks.iter().all(is_apart) {
            peaks.push(peak);
        }
    }
    let spots = peaks.iter().filter_map(|peak| spot_at(field, pitch_m, peak.pixel, kind));
    (spots.collect(), twins(&peaks))
}

/// The height at a distance from a pixel, along one of the rays.
fn on_ray(
    field: &Field,
    pitch_m: (f32, f32),
    (x, y): (isize, isize),
    ray: usize,
    far_m: f32,
) -> f32 {
    let (sin, cos) = (TAU * ray as f32 / RAYS as f32).sin_cos();
    field.between(x as f32 + far_m * cos / pitch_m.0, y as f32 + far_m * sin / pitch_m.1)
}

fn peak_at(field: &Field, pitch_m: (f32, f32), pixel: (isize, isize), kind: Kind) -> Option<Peak> {
    let fall_m = |ray| field.at(pixel.0, pixel.1) - on_ray(field, pitch_m, pixel, ray, FLANK_M);
    let fall_m = (0..RAYS).map(fall_m).try_fold(f32::INFINITY, |least_m, fall_m| {
        (fall_m >= 0.35 * kind.least_m).then(|| fall_m.min(least_m))
    })?;
    // The top of the parabola through a summit and its neighbours.
    let (x, y) = pixel;
    let shift = |dx: isize, dy: isize| {
        let [before, after] =
            [-1, 1].map(|way| field.at(x, y) - field.at(x + way * dx, y + way * dy));
        0.5 * (before - after) / (before + after).max(f32::MIN_POSITIVE)
    };
    let place_m = ((x as f32 + shift(1, 0)) * pitch_m.0, (y as f32 + shift(0, 1)) * pitch_m.1);
    Some(Peak { pixel, place_m, fall_m })
}

fn spot_at(
    field: &Field,
    pitch_m: (f32, f32),
    (x, y): (isize, isize),
    Kind { least_m, narrow_m, .. }: Kind,
) -> Option<Spot> {
    const STRIDE_M: f32 = 0.03e-9;
    /// What smoothing and interpolation add to the square of a width, in square pixels.
    const SMEAR: f32 = 3.7;
    let along = |ray, distance_m| on_ray(field, pitch_m, (x, y), ray, distance_m);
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
    // The crest of a ridge has flat ground on most sides too.
    if radii.iter().filter(|radius| (**radius / radius_m - 1.0).abs() < 0.3).count() < RAYS * 3 / 4
    {
        return None;
    }
    let width_m = (4.0 * radius_m * radius_m - SMEAR * pitch_m.0 * pitch_m.1).max(0.0).sqrt();
    let is_clear = |ray| distances(2.0 * radius_m, SOLITUDE_M).all(|d| is_ground(along(ray, d)));
    Some(Spot {
        width_m,
        is_narrow: width_m <= narrow_m,
        is_single: height_m >= LEAST_SINGLE_M && (0..RAYS).all(is_clear),
    })
}

/// The pairs at the commonest offset between peaks. Rows of three or more are the sample's own.
fn twins(peaks: &[Peak]) -> Option<Twins> {
    let mut links = Vec::new();
    for (from, first) in peaks.iter().enumerate() {
        let offsets = peaks.iter().map(|second| difference(second.place_m, first.place_m));
        let near = offsets
            .enumerate()
            .filter(|(to, offset)| *to != from && length(*offset) <= FURTHEST_TWIN_M);
        links.extend(near.map(|(to, offset)| (from, to, offset)));
    }
    let alike = |wanted| {
        links.iter().filter(move |link| length(difference(link.2, wanted)) <= TWIN_TOLERANCE_M)
    };
    // An offset that most peaks share is found among the links of the tallest few.
    let candidates = links.iter().take_while(|(from, ..)| *from < 16).map(|link| link.2);
    let commonest = candidates.max_by_key(|offset| alike(*offset).count())?;
    let mut uses = [0_u8; MOST_SPOTS];
    for &(from, to, _) in alike(commonest) {
        uses[from] += 1;
        uses[to] += 1;
    }
    let pairs = alike(commonest).filter(|(from, to, _)| uses[*from] == 1 && uses[*to] == 1).count();
    Some(Twins {
        pairs,
        share: 2.0 * pairs as f32 / peaks.len() as f32,
        distance_m: length(commonest),
    })
}

fn difference(a: (f32, f32), b: (f32, f32)) -> (f32, f32) {
    (a.0 - b.0, a.1 - b.1)
}

fn length((x, y): (f32, f32)) -> f32 {
    x.hypot(y)
}
