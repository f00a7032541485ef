//! Merges the adapter into the base model, and keeps the quantised result for the next start.

use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use candle_core::quantized::gguf_file::{self, Value};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::safetensors::SliceSafetensors;
use candle_core::{DType, Device, Tensor};
use tokio_util::sync::CancellationToken;

use super::Error;
use super::network::{self, HEAD_WIDTH, LAYERS, WIDTH};
use crate::encoders::Tuning;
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

/// The file is GGUF, followed by its CRC-32.
pub fn open(path: &Path) -> Result<Vec<u8>, Error> {
    let file = fs::read(path).map_err(Error::at(path))?;
    // Marks them as in use. A folder that cannot be written to loses nothing either.
    let _ =
        File::options().write(true).open(path).and_then(|it| it.set_modified(SystemTime::now()));
    let is_whole = |(gguf, sum): (&[u8], &[u8; 4])| crc32fast::hash(gguf).to_le_bytes() == *sum;
    if file.split_last_chunk().is_some_and(is_whole) {
        Ok(file)
    } else {
        Err(Error::at(path)(std::io::Error::other("it is damaged")))
    }
}

/// Writes the file whole or not at all, and removes those that have long been unused.
pub fn prepare(base: &Path, folder: &Path, cancel: &CancellationToken) -> Result<Vec<u8>, Error> {
    let path = prepared_path(folder);
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    let lock = File::create(folder.join("lock")).map_err(Error::at(folder))?;
    lock.lock().map_err(Error::at(folder))?;
    // Another process may have done the work while this one waited.
    if let Ok(gguf) = open(&path) {
        return Ok(gguf);
    }
    let gguf = convert(base, Some(&Tuning::new(ADAPTER)?), cancel)?;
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
    let write = || {
        let mut partial = File::create(folder.join("partial"))?;
        partial.write_all(&gguf)?;
        partial.write_all(&crc32fast::hash(&gguf).to_le_bytes())?;
        partial.sync_all()?;
        drop(partial);
        fs::rename(folder.join("partial"), &path)
    };
    write().map_err(|error| {
        // On a full disk, the part that was written is in the way.
        let _ = fs::remove_file(folder.join("partial"));
        Error::at(&path)(error)
    })?;
    Ok(gguf)
}

/// To GGUF, which llama.cpp can also run, so that the two can be compared.
pub fn convert(
    base: &Path,
    adapter: Option<&Tuning>,
    cancel: &CancellationToken,
) -> Result<Vec<u8>, Error> {
    let tensors = merge(&WEIGHTS.read(base)?, adapter, cancel)?;
    let count = |count: usize| Value::U32(count as u32);
    let metadata = [
        ("general.architecture", &Value::String("llama".into())),
        ("tokenizer.ggml.model", &Value::String("no_vocab".into())),
        ("llama.vocab_size", &count(network::VOCABULARY)),
        ("llama.context_length", &count(8192)),
        ("llama.block_count", &count(LAYERS)),
        ("llama.embedding_length", &count(WIDTH)),
        ("llama.feed_forward_length", &count(network::HIDDEN_WIDTH)),
        ("llama.attention.head_count", &count(network::HEADS)),
        ("llama.attention.head_count_kv", &count(network::KEY_VALUE_HEADS)),
        ("llama.attention.layer_norm_rms_epsilon", &Value::F32(network::NORM_EPSILON)),
        ("llama.rope.dimension_count", &count(HEAD_WIDTH)),
        ("llama.rope.freq_base", &Value::F32(network::ROTARY_BASE)),
    ];
    let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).collect();
    let mut gguf = Cursor::new(Vec::new());
    gguf_file::write(&mut gguf, &metadata, &tensors)?;
    Ok(gguf.into_inner())
}

fn merge(
    base: &[u8],
    adapter: Option<&Tuning>,
    cancel: &CancellationToken,
) -> Result<Vec<(String, QTensor)>, Error> {
    let base = SliceSafetensors::new(base)?;
    let load = |layer: &str| {
        let name = format!("model.{layer}.weight");
        let published = base.load(&name, &Device::Cpu)?.to_dtype(DType::F32)?;
        match adapter.map(|adapter| adapter.change(&name)).transpose()?.flatten() {
            Some(change) => published + change,
            None => Ok(published),
        }
    };
    let unchanged = |layer: &str, dtype| QTensor::quantize(&load(layer)?, dtype);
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
            let mut merged = load(&format!("layers.{layer}.{name}"))?;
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
    let halves = weight.reshape(((), 2, HEAD_WIDTH / 2, WIDTH))?;
    halves.transpose(1, 2)?.reshape(weight.shape())
}
