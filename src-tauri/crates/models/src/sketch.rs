//! Nearest neighbours among embeddings, in two passes: a scan of sketches that take four bits for
//! each dimension, and then the stored vectors of the few that the scan liked best.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut};
use rayon::prelude::*;

use crate::encoders::Embedder;

const DIMENSIONS: usize = Embedder::DIMENSIONS;
/// Word `i` of a code holds dimensions `i`, `i + WORDS` and so on, so that none needs shuffling.
const WORDS: usize = DIMENSIONS / 4;
const CODE_BYTES: usize = 2 * WORDS;
const MIDDLE_LEVEL: f32 = 7.5;
const STORED_ONE: f32 = i16::MAX as f32;
/// Counted into the mean, since a few vectors say little about where the middle is.
const IMAGINED_ZEROS: f32 = 4.0;
const LEAST_SKETCHES_PER_TASK: usize = 64;

/// A unit vector at 16 bits for each dimension, little-endian.
pub fn to_stored(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|value| ((value * STORED_ONE).round() as i16).to_le_bytes()).collect()
}

fn from_stored(stored: &[u8]) -> impl Iterator<Item = f32> {
    stored.as_chunks().0.iter().map(|&pair| f32::from(i16::from_le_bytes(pair)) / STORED_ONE)
}

pub fn cosine(query: &[f32], stored: &[u8]) -> f32 {
    dot_with(query, stored.as_chunks().0, |pair| i16::from_le_bytes(pair).into()) / STORED_ONE
}

/// Cosines as seen from the middle of all vectors, so that what every entry shares, such as the
/// lab's jargon or a speaker's name, counts for little.
pub struct Contrast {
    mean: Vec<f32>,
    /// The query less the mean.
    query: Vec<f32>,
    query_dot_mean: f32,
    mean_dot_mean: f32,
}

impl Contrast {
    /// `others` are the stored vectors that no sketch stands for.
    pub fn new<'a>(
        sketches: &[Sketch],
        others: impl Iterator<Item = &'a [u8]>,
        query: &[f32],
    ) -> Self {
        let (mut mean, mut count) = (vec![0.0; DIMENSIONS], IMAGINED_ZEROS);
        for sketch in sketches {
            let size = sketch.ids.len() as f32;
            mean.iter_mut().zip(&sketch.mean).for_each(|(sum, value)| *sum += size * value);
            count += size;
        }
        for stored in others {
            mean.iter_mut().zip(from_stored(stored)).for_each(|(sum, value)| *sum += value);
            count += 1.0;
        }
        mean.iter_mut().for_each(|sum| *sum /= count);
        let query: Vec<f32> = query.iter().zip(&mean).map(|(value, mean)| value - mean).collect();
        Self { query_dot_mean: dot(&query, &mean), mean_dot_mean: dot(&mean, &mean), mean, query }
    }

    /// The query as seen from the middle, which is what to draw up a [`shortlist`] with.
    pub fn direction(&self) -> &[f32] {
        &self.query
    }

    /// In proportion to the cosine.
    pub fn score(&self, stored: &[u8]) -> f32 {
        let length_squared = 1.0 - 2.0 * cosine(&self.mean, stored) + self.mean_dot_mean;
        (cosine(&self.query, stored) - self.query_dot_mean) / length_squared.max(1e-4).sqrt()
    }
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    dot_with(a, b, |value| value)
}

#[inline(always)]
fn dot_with<T: Copy>(a: &[f32], b: &[T], value: impl Fn(T) -> f32) -> f32 {
    // Separate sums, since one would make each addition wait for the last.
    let mut sums = [0.0; 16];
    for (a, b) in a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0) {
        for lane in 0..16 {
            sums[lane] += a[lane] * value(b[lane]);
        }
    }
    sums.iter().sum()
}

/// A group of vectors, each as its rough offset from their mean. Embeddings crowd together, so the
/// offsets are where the bits are needed.
pub struct Sketch {
    mean: Vec<f32>,
    ids: Vec<u32>,
    /// The size of one level, for each vector.
    steps: Vec<f32>,
    codes: Vec<u16>,
}

// Sketches are stored as they lie in memory.
const _: () = assert!(cfg!(target_endian = "little"));

impl Sketch {
    /// From ids and stored vectors.
    pub fn new<'a>(stored: impl Iterator<Item = (u32, &'a [u8])>) -> Self {
        let (ids, vectors): (Vec<u32>, Vec<Vec<f32>>) =
            stored.map(|(id, stored)| (id, from_stored(stored).collect())).unzip();
        let mut mean = vec![0.0; DIMENSIONS];
        for vector in &vectors {
            mean.iter_mut().zip(vector).for_each(|(mean, value)| *mean += value / ids.len() as f32);
        }
        let (mut steps, mut codes) = (Vec::new(), vec![0; ids.len() * WORDS]);
        for (vector, code) in vectors.iter().zip(codes.chunks_mut(WORDS)) {
            let offsets = || vector.iter().zip(&mean).map(|(value, mean)| value - mean);
            let step = largest(offsets()) / MIDDLE_LEVEL;
            for (dimension, offset) in offsets().enumerate() {
                let level = (offset / step + MIDDLE_LEVEL).round() as u16;
                code[dimension % WORDS] |= level.min(15) << (4 * (dimension / WORDS));
            }
            steps.push(step);
        }
        Self { mean, ids, steps, codes }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let count = self.ids.len() as u32;
        let Self { mean, ids, steps, codes } = self;
        [bytes_of(&count), cast_slice(mean), cast_slice(ids), cast_slice(steps), cast_slice(codes)]
            .concat()
    }

    /// `None` if the bytes are not a whole sketch.
    pub fn from_bytes(mut bytes: &[u8]) -> Option<Self> {
        fn take<T: Pod>(bytes: &mut &[u8], count: usize) -> Option<Vec<T>> {
            let taken = bytes.split_off(..count.checked_mul(size_of::<T>())?)?;
            let mut values = vec![T::zeroed(); count];
            cast_slice_mut(&mut values).copy_from_slice(taken);
            Some(values)
        }
        let count = *take::<u32>(&mut bytes, 1)?.first()? as usize;
        let sketch = Self {
            mean: take(&mut bytes, DIMENSIONS)?,
            ids: take(&mut bytes, count)?,
            steps: take(&mut bytes, count)?,
            codes: take(&mut bytes, count * WORDS)?,
        };
        bytes.is_empty().then_some(sketch)
    }
}

fn largest(values: impl Iterator<Item = f32>) -> f32 {
    values.fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()))
}

/// The ids of the `count` vectors that seem nearest to the query, best first.
pub fn shortlist(sketches: &[Sketch], query: &[f32], count: usize) -> Vec<u32> {
    let unit = largest(query.iter().copied()) / f32::from(i8::MAX);
    let mut levels = [[0; CODE_BYTES]; 2];
    for (dimension, value) in query.iter().enumerate().take(DIMENSIONS) {
        let (word, nibble) = (dimension % WORDS, dimension / WORDS);
        levels[nibble % 2][2 * word + nibble / 2] = (value / unit).round() as i8;
    }
    let scan = |sketches| Scan { sketches, query, levels, unit, count }.run();
    // Each task fills a list of its own, so there are no more of them than threads.
    let per_task =
        sketches.len().div_ceil(rayon::current_num_threads()).max(LEAST_SKETCHES_PER_TASK);
    let mut best: Vec<_> = sketches.par_chunks(per_task).flat_map_iter(scan).collect();
    best.sort_unstable();
    best.into_iter().take(count).map(|Reverse((_, id))| id).collect()
}

struct Scan<'a> {
    sketches: &'a [Sketch],
    query: &'a [f32],
    /// The query in whole numbers of `unit`, for the low and the high half of each byte of a code.
    levels: Levels,
    unit: f32,
    count: usize,
}

type Code = [u8; CODE_BYTES];
type Levels = [[i8; CODE_BYTES]; 2];
/// Cosines in millionths, with their ids.
type Best = BinaryHeap<Reverse<(i32, u32)>>;

impl Scan<'_> {
    fn run(self) -> Best {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V3::try_new() {
            return simd.vectorize(avx2::Scan(simd, self));
        }
        self.with(&Portable)
    }

    #[inline(always)]
    fn with(self, kernel: &impl Kernel) -> Best {
        let Self { sketches, query, levels, unit, count } = self;
        let middle = MIDDLE_LEVEL * levels.iter().flatten().map(|&it| f32::from(it)).sum::<f32>();
        let (mut best, mut bar) = (BinaryHeap::with_capacity(count + 1), i32::MIN);
        for Sketch { mean, ids, steps, codes } in sketches {
            let (base, codes) = (dot(mean, query), cast_slice::<u16, u8>(codes).as_chunks().0);
            for ((&id, step), code) in ids.iter().zip(steps).zip(codes) {
                let sum = kernel.product(code, &levels);
                let score = ((base + step * unit * (sum as f32 - middle)) * 1e6) as i32;
                if score > bar {
                    best.push(Reverse((score, id)));
                    if best.len() > count {
                        bar = best.pop().map_or(bar, |Reverse((worst, _))| worst);
                    }
                }
            }
        }
        best
    }
}

trait Kernel {
    fn product(&self, code: &Code, levels: &Levels) -> i32;
}

struct Portable;

impl Kernel for Portable {
    #[inline(always)]
    fn product(&self, code: &Code, [low, high]: &Levels) -> i32 {
        let times = |nibble: u8, level: i8| i16::from(nibble) * i16::from(level);
        let pair = |i: usize| times(code[i] & 15, low[i]) + times(code[i] >> 4, high[i]);
        (0..CODE_BYTES).map(|i| i32::from(pair(i))).sum()
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::_MM_HINT_T0;

    use bytemuck::cast;
    use pulp::x86::V3;

    use super::{Best, Code, Kernel, Levels};

    /// The processor's own prefetching stops at the end of each page.
    const PREFETCH_BYTES: usize = 4096;

    /// Not a closure, which may not be inlined, and then has no AVX2.
    pub struct Scan<'a>(pub V3, pub super::Scan<'a>);

    impl pulp::NullaryFnOnce for Scan<'_> {
        type Output = Best;

        #[inline(always)]
        fn call(self) -> Best {
            self.1.with(&self.0)
        }
    }

    impl Kernel for V3 {
        #[inline(always)]
        fn product(&self, code: &Code, levels: &Levels) -> i32 {
            let V3 { sse, avx, avx2, .. } = *self;
            for line in code.chunks(64) {
                sse._mm_prefetch::<_MM_HINT_T0>(line.as_ptr().wrapping_add(PREFETCH_BYTES).cast());
            }
            // A lane adds twelve products of at most 15 × 127, so 16 bits are enough.
            let mut sums = [avx._mm256_setzero_si256(); 2];
            for (place, &bytes) in code.as_chunks::<32>().0.iter().enumerate() {
                let halves = [cast(bytes), avx2._mm256_srli_epi16::<4>(cast(bytes))];
                for ((sum, half), levels) in sums.iter_mut().zip(halves).zip(levels) {
                    let nibbles = avx2._mm256_and_si256(half, avx._mm256_set1_epi8(15));
                    let levels = cast(levels.as_chunks::<32>().0[place]);
                    *sum = avx2._mm256_add_epi16(*sum, avx2._mm256_maddubs_epi16(nibbles, levels));
                }
            }
            let ones = avx._mm256_set1_epi16(1);
            let low = avx2._mm256_madd_epi16(sums[0], ones);
            let total = avx2._mm256_add_epi32(low, avx2._mm256_madd_epi16(sums[1], ones));
            cast::<_, [i32; 8]>(total).iter().sum()
        }
    }

    #[test]
    fn the_kernels_agree_even_at_the_extremes() {
        let mixed = std::array::from_fn(|i| (i * 37) as u8);
        for (code, level) in [([255; _], 127), ([255; _], -127), (mixed, 5)] {
            let levels = [[level; _], std::array::from_fn(|i| level / (1 + i as u8 % 2) as i8)];
            let expected = super::Portable.product(&code, &levels);
            assert!(V3::try_new().is_none_or(|simd| simd.product(&code, &levels) == expected));
        }
    }
}
