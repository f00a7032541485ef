//! Small layers and models with random weights.

use std::collections::HashMap;

use candle_core::{Device, Tensor};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::{assert_close, cosine};
use crate::encoders::attention::{self, Attention};
use crate::encoders::bert::{Bert, Family, MAX_POSITIONS, Sequence, Shape, Wanted};
use crate::encoders::checkpoint::Checkpoint;
use crate::encoders::linear::{Linear, Precision};
use crate::encoders::topics::turn_attention;

const WIDTH: usize = 128;
const INT8: [Precision; 2] = [Precision::Int8, Precision::PortableInt8];

fn random(seed: usize, count: usize, reach: f32) -> Vec<f32> {
    let mut random = Pcg32::seed_from_u64(seed as u64);
    (0..count).map(|_| random.random_range(-reach..reach)).collect()
}

fn matrix(values: &[f32], columns: usize) -> Tensor {
    Tensor::from_slice(values, ((), columns), &Device::Cpu).unwrap()
}

fn flat(tensor: &Tensor) -> Vec<f32> {
    tensor.flatten_all().unwrap().to_vec1().unwrap()
}

fn product(input: &[f32], weights: &[f32], precision: Precision) -> Vec<f32> {
    let linear = Linear::new(weights, vec![0.5; weights.len() / WIDTH], precision).unwrap();
    flat(&linear.forward(&matrix(input, WIDTH)).unwrap())
}

fn tiny_bert(layers: usize, precision: Precision) -> (Bert, tempfile::TempDir) {
    let mut tensors = HashMap::new();
    let mut add = |name: String, rows: usize, columns: usize, centre: f64| {
        let values = matrix(&random(tensors.len(), rows * columns, 0.15), columns);
        tensors.insert(name, (values + centre).unwrap());
    };
    for (table, rows) in [("word", 200), ("position", MAX_POSITIONS), ("token_type", 2)] {
        add(format!("embeddings.{table}_embeddings.weight"), rows, WIDTH, 0.0);
    }
    let mut norms = vec!["embeddings".to_owned()];
    for layer in (0..layers).map(|index| format!("encoder.layer.{index}")) {
        norms.extend([format!("{layer}.attention.output"), format!("{layer}.output")]);
        for (name, outputs, inputs) in [
            ("attention.self.query", WIDTH, WIDTH),
            ("attention.self.key", WIDTH, WIDTH),
            ("attention.self.value", WIDTH, WIDTH),
            ("attention.output.dense", WIDTH, WIDTH),
            ("intermediate.dense", 2 * WIDTH, WIDTH),
            ("output.dense", WIDTH, 2 * WIDTH),
        ] {
            add(format!("{layer}.{name}.weight"), outputs, inputs, 0.0);
            add(format!("{layer}.{name}.bias"), 1, outputs, 0.0);
        }
    }
    for norm in norms {
        add(format!("{norm}.LayerNorm.weight"), 1, WIDTH, 1.0);
        add(format!("{norm}.LayerNorm.bias"), 1, WIDTH, 0.0);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.safetensors");
    candle_core::safetensors::save(&tensors, &path).unwrap();
    let shape = Shape { family: Family::Bert, layers, heads: 4, width: WIDTH };
    (Bert::load(Checkpoint::open(&path).unwrap(), shape, precision).unwrap(), folder)
}

fn pieces(length: usize) -> Vec<u32> {
    (0..length).map(|index| ((index * 7 + length) % 200) as u32).collect()
}

fn states(bert: &Bert, lengths: &[usize], wanted: Wanted) -> Vec<Vec<f32>> {
    let sequences: Vec<_> = lengths.iter().map(|&n| Sequence::single(&pieces(n))).collect();
    bert.encode(&sequences, wanted, |states| Ok(flat(&states))).unwrap()
}

#[test]
fn int8_products_survive_outliers_and_any_number_of_rows() {
    let weights = random(0, 32 * WIDTH, 1.0);
    for (precision, rows) in INT8.into_iter().flat_map(|p| [1, 5, 101].map(|rows| (p, rows))) {
        let mut input = random(rows, rows * WIDTH, 1.0);
        input[3] = 40.0;
        let exact = product(&input, &weights, Precision::F32);
        for (row, exact) in product(&input, &weights, precision).chunks(32).zip(exact.chunks(32)) {
            assert!(cosine(row, exact) > 0.999, "{precision:?} with {rows} rows");
        }
    }
}

/// Sums are largest where an input is parallel to the weights, and pairs where few values are large.
#[test]
fn int8_products_never_overflow() {
    let patterns = (0..32).map(|index: usize| {
        let (count, sign) = (1 << (index % 8), if index & 8 == 0 { 1.0 } else { -1.0 });
        let stride = 1 + index / 16 * 7;
        (0..WIDTH).map(move |at| if at % stride == 0 && at / stride < count { sign } else { 0.0 })
    });
    let weights: Vec<f32> = patterns.flatten().collect();
    let input = [weights.as_slice(), &[0.0; WIDTH]].concat();
    let exact = product(&input, &weights, Precision::F32);
    for precision in INT8 {
        for (sum, exact) in product(&input, &weights, precision).into_iter().zip(&exact) {
            assert!((sum - exact).abs() < 0.2 + 0.02 * exact.abs(), "{precision:?}: {sum} {exact}");
        }
    }
}

#[test]
fn quick_gelu_follows_the_exact_one() {
    let points: Vec<f32> = (-160..160).map(|step| step as f32 / 16.0).collect();
    let gelu = |precision| {
        let linear = Linear::new(&vec![0.0; points.len() * WIDTH], points.clone(), precision);
        flat(&linear.unwrap().then_gelu().forward(&matrix(&[0.0; WIDTH], WIDTH)).unwrap())
    };
    let exact = flat(&matrix(&points, 1).gelu_erf().unwrap());
    assert_close(&gelu(Precision::F32), &exact, 1e-5);
    assert_close(&gelu(Precision::Int8), &exact, 3e-4);
}

#[test]
fn packed_attention_is_the_textbook_one_within_each_sequence() {
    let sequences = [0..37, 37..38, 38..54, 54..57];
    for reach in [1.0, 12.0] {
        let projected = matrix(&random(0, 57 * 3 * 32, reach), 3 * 32);
        let packed = Attention { heads: 1, sequences: &sequences }.forward(&projected).unwrap();
        for span in &sequences {
            let rows = |tensor: &Tensor| tensor.narrow(0, span.start, span.len()).unwrap();
            let values = rows(&projected).narrow(1, 64, 32).unwrap().contiguous().unwrap();
            let expected = attention::weights(&rows(&projected), 1).unwrap().matmul(&values);
            assert_close(&flat(&rows(&packed)), &flat(&expected.unwrap()), 1e-4 * reach);
        }
    }
}

#[test]
fn int8_states_follow_f32() {
    let exact = states(&tiny_bert(2, Precision::F32).0, &[40], Wanted::All).concat();
    for precision in INT8 {
        let states = states(&tiny_bert(2, precision).0, &[40], Wanted::All).concat();
        assert!(cosine(&states, &exact) > 0.999, "{precision:?}");
    }
}

#[test]
fn batching_changes_no_bit() {
    let lengths = [5, 0, 300, 90, 600, 17];
    for precision in INT8 {
        let (bert, _folder) = tiny_bert(2, precision);
        let (all, first) =
            (states(&bert, &lengths, Wanted::All), states(&bert, &lengths, Wanted::First));
        for ((length, all), first) in lengths.into_iter().zip(all).zip(first) {
            assert!(all == states(&bert, &[length], Wanted::All)[0], "{precision:?} {length}");
            assert_eq!(first, all[..WIDTH]);
        }
    }
}

#[test]
fn every_turn_but_the_first_gets_one_share() {
    let (bert, _folder) = tiny_bert(9, Precision::Int8);
    let shares = |lengths: &[usize]| {
        turn_attention(&bert, lengths.iter().copied().map(pieces).collect()).unwrap()
    };
    assert_eq!(shares(&[]), [0.0; 0]);
    assert_eq!(shares(&[9]), [0.0; 0]);
    assert_eq!(shares(&[1, 1]), [1.0]);
    assert_eq!(shares(&[0, 0, 4, 4]), [0.0, 0.0, 1.0]);
    let long = shares(&[512, 3, 70, 512, 512, 1].repeat(4));
    assert_eq!(long.len(), 23);
    assert!(long[1..].iter().all(|&share| 0.0 < share && share < 1.0), "{long:?}");
}
