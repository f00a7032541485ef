//! Merges the adapter into the base model, and keeps the quantised result for the next start.

use std::fs::{self, File};
use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use candle_core::quantized::gguf_file::{self, Value};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::safetensors::SliceSafetensors;
use candle_core::{DType, Device, Tensor};
use candle_transformers::models::quantized_llama::ModelWeights;
use tokio_util::sync::CancellationToken;

use super::Error;
use crate::hub::{Pinned, sha256};

pub const BASE: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";
pub const REVISION: &str = "a10cc1512eabd3dde888204e902eca88bddb4951";
pub const TOKENIZER: Pinned = Pinned {
    repo: BASE,
    revision: REVISION,
    name: "tokenizer.json",
    sha256: "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
};
pub const WEIGHTS: Pinned = Pinned {
    name: "model.safetensors",
    sha256: "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
    ..TOKENIZER
};

/// For each linear layer, `NAME.up` and `NAME.down`, whose product is added to its weights.
pub const ADAPTER: &[u8] = include_bytes!("../../adapter/adapter.safetensors");
/// What the adapter was trained on, and the hash of its weights.
pub const CARD: &str = include_str!("../../adapter/adapter.json");

const LAYERS: u32 = 32;
const WIDTH: u32 = 960;
const HEADS: u32 = 15;
const KEY_VALUE_HEADS: u32 = 5;
const HEAD_WIDTH: u32 = WIDTH / HEADS;
const QUANTISATION: GgmlDType = GgmlDType::Q8_0;
/// Another installed version may still want its own weights.
const KEPT_UNUSED: Duration = Duration::from_secs(30 * 24 * 3600);

/// Each layer's tensors, by their names in the base model and in GGUF.
const NORMS: [(&str, &str); 2] =
    [("input_layernorm", "attn_norm"), ("post_attention_layernorm", "ffn_norm")];
const LINEARS: [(&str, &str); 7] = [
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.o_proj", "attn_output"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
];

pub fn prepared_path(folder: &Path) -> PathBuf {
    let key = sha256(CARD.as_bytes());
    folder.join(format!("{}-{QUANTISATION:?}.gguf", &key[..16]))
}

pub fn open(path: &Path) -> Result<ModelWeights, Error> {
    let mut reader = BufReader::new(File::open(path).map_err(Error::at(path))?);
    // Marks them as in use. A folder that cannot be written to loses nothing either.
    let _ =
        File::options().write(true).open(path).and_then(|it| it.set_modified(SystemTime::now()));
    let content = gguf_file::Content::read(&mut reader)?;
    Ok(ModelWeights::from_gguf(content, &mut reader, &Device::Cpu)?)
}

/// Writes the file whole or not at all, and removes those that have long been unused.
pub fn prepare(
    base: &Path,
    folder: &Path,
    cancel: &CancellationToken,
) -> Result<ModelWeights, Error> {
    let (path, partial) = (prepared_path(folder), folder.join("partial"));
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    let lock = File::create(folder.join("lock")).map_err(Error::at(folder))?;
    lock.lock().map_err(Error::at(folder))?;
    // Another process may have done the work while this one waited.
    if let Ok(network) = open(&path) {
        return Ok(network);
    }
    write(&partial, &merge(&WEIGHTS.read(base)?, cancel)?)?;
    for entry in fs::read_dir(folder).map_err(Error::at(folder))?.flatten() {
        let stale = entry.path();
        let unused = entry.metadata().and_then(|it| it.modified()).map(|used| used.elapsed());
        if stale.extension() == path.extension()
            && matches!(unused, Ok(Ok(time)) if time > KEPT_UNUSED)
            && let Err(error) = fs::remove_file(&stale)
        {
            tracing::warn!(%error, path = %stale.display(), "could not remove old weights");
        }
    }
    fs::rename(&partial, &path).map_err(Error::at(&path))?;
    open(&path)
}

fn merge(base: &[u8], cancel: &CancellationToken) -> Result<Vec<(String, QTensor)>, Error> {
    let (base, adapter) = (SliceSafetensors::new(base)?, SliceSafetensors::new(ADAPTER)?);
    let load = |file: &SliceSafetensors<'_>, name: String| {
        file.load(&format!("model.{name}"), &Device::Cpu)?.to_dtype(DType::F32)
    };
    let unchanged =
        |name: &str, dtype| QTensor::quantize(&load(&base, format!("{name}.weight"))?, dtype);
    let mut tensors = vec![
        ("token_embd.weight".to_owned(), unchanged("embed_tokens", QUANTISATION)?),
        ("output_norm.weight".to_owned(), unchanged("norm", GgmlDType::F32)?),
    ];
    for layer in 0..LAYERS {
        if cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        for (name, gguf) in NORMS {
            let norm = unchanged(&format!("layers.{layer}.{name}"), GgmlDType::F32)?;
            tensors.push((format!("blk.{layer}.{gguf}.weight"), norm));
        }
        for (name, gguf) in LINEARS {
            let part = |file, part| load(file, format!("layers.{layer}.{name}.{part}"));
            let change = part(&adapter, "up")?.matmul(&part(&adapter, "down")?)?;
            let mut merged = (part(&base, "weight")? + change)?;
            if matches!(gguf, "attn_q" | "attn_k") {
                merged = interleave_rotary_pairs(&merged)?;
            }
            let quantised = QTensor::quantize(&merged, QUANTISATION)?;
            tensors.push((format!("blk.{layer}.{gguf}.weight"), quantised));
        }
    }
    Ok(tensors)
}

/// The base model rotates a head's first half against its second; GGUF rotates neighbours.
fn interleave_rotary_pairs(weight: &Tensor) -> candle_core::Result<Tensor> {
    let halves = weight.reshape(((), 2, HEAD_WIDTH as usize / 2, WIDTH as usize))?;
    halves.transpose(1, 2)?.reshape(weight.shape())
}

fn write(path: &Path, tensors: &[(String, QTensor)]) -> Result<(), Error> {
    let metadata = [
        ("general.architecture", &Value::String("llama".into())),
        ("llama.block_count", &Value::U32(LAYERS)),
        ("llama.embedding_length", &Value::U32(WIDTH)),
        ("llama.attention.head_count", &Value::U32(HEADS)),
        ("llama.attention.head_count_kv", &Value::U32(KEY_VALUE_HEADS)),
        ("llama.attention.layer_norm_rms_epsilon", &Value::F32(1e-5)),
        ("llama.rope.dimension_count", &Value::U32(HEAD_WIDTH)),
        ("llama.rope.freq_base", &Value::F32(100_000.0)),
    ];
    let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).collect();
    let mut writer = BufWriter::new(File::create(path).map_err(Error::at(path))?);
    gguf_file::write(&mut writer, &metadata, &tensors)?;
    let file = writer.into_inner().map_err(std::io::IntoInnerError::into_error);
    file.and_then(|file| file.sync_all()).map_err(Error::at(path))
}
