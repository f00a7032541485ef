//! The period of a lattice, from the peaks of the image's Fourier transform.

use std::f32::consts::PI;

use serde::Serialize;
use spm::Meters;

use crate::field::Field;
use crate::fourier::{Complex32, Fourier};
use crate::stats::{mean, median};

/// Of a larger image the middle is taken. A smaller one is padded to twice its size, or to this.
const MOST_SIDE: usize = 512;
const LEAST_REPEATS: f32 = 4.0;
const LEAST_PIXELS_PER_PERIOD: f32 = 2.5;
/// A peak's power over that of its surroundings. Noise alone gives up to about 20.
const LEAST_CONTRAST: f32 = 40.0;
/// Peaks weaker than this share of another's power are not part of the same pattern.
const LEAST_SHARE: f32 = 0.02;
/// Stripes fainter than this share of the strongest wave in the image are taken for interference.
const LEAST_STRIPE_SHARE: f32 = 1e-3;
/// Drift and creep distort a lattice by about this much.
const DISTORTION: f32 = 0.12;
const MOST_PEAKS: usize = 64;
/// A reconstruction's cell is at most this many times the period of its strongest wave.
const HIGHEST_ORDER: u8 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Lattice {
    pub symmetry: Symmetry,
    /// Between nearest neighbours, or from one stripe to the next.
    pub period: Meters,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Symmetry {
    Hexagonal,
    Square,
    /// Periodic in one direction, which without a retrace may be a vibration.
    Stripes,
}

#[derive(Clone, Copy)]
struct Peak {
    /// Cycles for each nanometre, across and down.
    wave: Complex32,
    power: f32,
    /// Constant along each line, like the offsets that drift and changes of the tip leave. Such a
    /// peak may complete a pattern, and never founds one.
    follows_lines: bool,
}

impl Peak {
    /// A wave and its opposite are one peak.
    fn is_near(self, wave: Complex32) -> bool {
        let miss = (self.wave - wave).norm_sqr().min((self.wave + wave).norm_sqr());
        miss <= DISTORTION.powi(2) * wave.norm_sqr()
    }

    fn period_m(self) -> f64 {
        1e-9 / f64::from(self.wave.norm_sqr().sqrt())
    }
}

pub fn find(levelled: &Field, retrace: Option<&Field>) -> Option<Lattice> {
    let transform = Transform::of(levelled)?;
    let mut peaks = transform.peaks();
    // A vibration is periodic in time, so its stripes slant the other way in the retrace.
    if let Some(again) = retrace.and_then(Transform::of).map(|retrace| retrace.peaks()) {
        peaks.retain(|peak| again.iter().any(|other| other.is_near(peak.wave)));
    }
    let strongest = *peaks.iter().find(|peak| !peak.follows_lines)?;
    let relative = |peak: &Peak, factor: Complex32| {
        let least = LEAST_SHARE * peak.power;
        peaks
            .iter()
            .copied()
            .find(|other| other.power >= least && other.is_near(peak.wave * factor))
    };
    let pattern = |peak: &Peak, symmetry, directions: u8, per_row_spacing: f64| {
        let turned = |turns: u8| {
            let (sin, cos) = (PI * f32::from(turns) / f32::from(directions)).sin_cos();
            relative(peak, Complex32::new(cos, sin)).map(Peak::period_m)
        };
        let row_spacings: Vec<_> = (0..directions).map(turned).collect::<Option<_>>()?;
        Some(Lattice { symmetry, period: Meters(per_row_spacing * mean(row_spacings.into_iter())) })
    };
    // Only peaks about as strong as the strongest may found a lattice: among the many weak ones of
    // a zigzag, two are at right angles by chance.
    let leads = |peak: &&Peak| !peak.follows_lines && peak.power >= 0.25 * strongest.power;
    let mut leading = peaks.iter().filter(leads).take(4);
    let lattice = leading.find_map(|leader| {
        let Lattice { symmetry, period } =
            pattern(leader, Symmetry::Hexagonal, 3, 2.0 / 3_f64.sqrt())?;
        let turned = leader.wave * Complex32::cis(PI / 3.0);
        let second = relative(leader, Complex32::cis(PI / 3.0))?.wave;
        let second = if (second - turned).norm() < turned.norm() { second } else { -second };
        Some(Lattice { symmetry, period: period * order(*leader, second, &peaks) })
    });
    lattice.or_else(|| pattern(&strongest, Symmetry::Square, 2, 1.0)).or_else(|| {
        // Paired ridges are strongest in their second harmonic.
        let fundamental = relative(&strongest, Complex32::new(0.5, 0.0)).unwrap_or(strongest);
        let is_visible =
            transform.power.iter().all(|power| strongest.power >= LEAST_STRIPE_SHARE * power);
        is_visible.then(|| Lattice {
            symmetry: Symmetry::Stripes,
            period: Meters(fundamental.period_m()),
        })
    })
}

/// How many times larger the true cell is than a hexagonal lattice of two waves 60° apart. A cell with
/// many atoms in it is strongest in a harmonic, and shows in the other peaks that it accounts for.
fn order(first: Peak, second: Complex32, peaks: &[Peak]) -> f64 {
    const LEAST_WITNESSES: usize = 9;
    let cross = |a: Complex32, b: Complex32| (a.conj() * b).im;
    let area = cross(first.wave, second);
    let witnesses = peaks.iter().filter(|peak| peak.power >= LEAST_SHARE * first.power);
    let witnesses: Vec<_> = witnesses
        .map(|peak| (cross(peak.wave, second) / area, cross(first.wave, peak.wave) / area))
        .collect();
    // The first wave is `h` of the cell's first and `k` of its second.
    let accounts_for_most = |&(h, k): &(f32, f32)| {
        let is_whole = |count: f32| (count - count.round()).abs() < 0.12;
        let fits = |(a, b): &&(f32, f32)| is_whole(a * h - b * k) && is_whole(a * k + b * (h + k));
        5 * witnesses.iter().filter(fits).count() >= 4 * witnesses.len()
    };
    let cells = (1..=HIGHEST_ORDER)
        .flat_map(|h| (0..=HIGHEST_ORDER - h).map(move |k| (h.into(), k.into())));
    let sizes =
        cells.filter(accounts_for_most).map(|(h, k)| f64::from(h * h + h * k + k * k).sqrt());
    sizes.reduce(f64::min).filter(|_| witnesses.len() >= LEAST_WITNESSES).unwrap_or(1.0)
}

struct Transform {
    /// One row of frequencies after another.
    power: Vec<f32>,
    side: usize,
    /// Bins for each repeat within the image, across and down.
    padding: (f32, f32),
    pitch_m: (f32, f32),
}

impl Transform {
    fn of(field: &Field) -> Option<Self> {
        let (pitch_m, width) = (field.pitch_m()?, field.width.min(MOST_SIDE));
        let rows = field.rows().map(|row| &row[(field.width - width) / 2..][..width]);
        let rows: Vec<_> = rows.filter(|row| row.iter().any(|value| value.is_finite())).collect();
        let height = rows.len().min(MOST_SIDE);
        let scale = field.measured().fold(0.0, |most, value| value.abs().max(most));
        if width.min(height) < 16 || !scale.is_normal() {
            return None;
        }
        let middle = rows[(rows.len() - height) / 2..][..height].iter().copied().flatten();
        let values: Vec<_> = middle.map(|value| value / scale).collect();
        let side = (2 * width.max(height)).next_power_of_two().min(MOST_SIDE);
        let spectrum = Fourier::new(side, side).of_image(&values, width);
        let padding = (side as f32 / width as f32, side as f32 / height as f32);
        Some(Self {
            power: spectrum.iter().map(Complex32::norm_sqr).collect(),
            side,
            padding,
            pitch_m,
        })
    }

    fn at(&self, x: isize, y: isize) -> f32 {
        let wrapped = |bin: isize| bin as usize & (self.side - 1);
        self.power[wrapped(y) * self.side + wrapped(x)]
    }

    /// Strongest first.
    fn peaks(&self) -> Vec<Peak> {
        let reach = (self.side as f32 / LEAST_PIXELS_PER_PERIOD) as isize;
        let bins = (0..=reach).flat_map(|x| (-reach..=reach).map(move |y| (x, y)));
        let mut peaks: Vec<_> = bins.filter_map(|(x, y)| self.peak_at(x, y)).collect();
        peaks.sort_by(|a, b| b.power.total_cmp(&a.power));
        peaks.truncate(MOST_PEAKS);
        peaks
    }

    fn peak_at(&self, x: isize, y: isize) -> Option<Peak> {
        let power = self.at(x, y);
        let is_summit = (-1..=1).all(|dx| (-1..=1).all(|dy| self.at(x + dx, y + dy) <= power));
        let repeats = (x as f32 / self.padding.0).hypot(y as f32 / self.padding.1);
        if !is_summit || repeats < LEAST_REPEATS {
            return None;
        }
        let mut ring: [f32; 24] = std::array::from_fn(|index| {
            let (sin, cos) = (PI * index as f32 / 12.0).sin_cos();
            let bins = |along: f32, padding: f32| (2.5 * along * padding).round() as isize;
            self.at(x + bins(cos, self.padding.0), y + bins(sin, self.padding.1))
        });
        // A step or the jumps between lines leave a streak, which runs on through the ring.
        let is_streak = ring.iter().any(|around| *around > 0.5 * power);
        // The rounding of a noiseless image has peaks too.
        if is_streak || power < 1e-2 || power <= LEAST_CONTRAST * median(&mut ring) {
            return None;
        }
        let per_nm = |bin: isize, before: f32, after: f32, pitch_m: f32| {
            let (fall_before, fall_after) = ((power / before).ln(), (power / after).ln());
            let shift = 0.5 * (fall_before - fall_after) / (fall_before + fall_after);
            (bin as f32 + if shift.is_finite() { shift } else { 0.0 })
                / (self.side as f32 * pitch_m * 1e9)
        };
        let across = per_nm(x, self.at(x - 1, y), self.at(x + 1, y), self.pitch_m.0);
        let down = per_nm(y, self.at(x, y - 1), self.at(x, y + 1), self.pitch_m.1);
        Some(Peak {
            wave: Complex32::new(across, down),
            power,
            follows_lines: x as f32 <= self.padding.0,
        })
    }
}
