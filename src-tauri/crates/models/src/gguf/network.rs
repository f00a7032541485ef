//! The architectures that run here, and the attention cache that one turn leaves to the next.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use candle_core::quantized::gguf_file::Content;
use candle_core::{Device, Tensor};
use candle_transformers::models::{quantized_llama, quantized_qwen2, quantized_qwen3};
use tokio_util::sync::CancellationToken;

use super::Error;

/// A prompt is read in pieces of this many tokens, so that Stop is not kept waiting.
const PIECE_TOKENS: usize = 128;

enum Weights {
    Llama(quantized_llama::ModelWeights),
    Qwen2(quantized_qwen2::ModelWeights),
    Qwen3(quantized_qwen3::ModelWeights),
}

pub struct Network {
    weights: Weights,
    context_tokens: usize,
    /// What the attention cache holds.
    seen: Vec<u32>,
}

pub fn read(path: &Path) -> Result<(Content, BufReader<File>), Error> {
    let mut file = BufReader::new(File::open(path)?);
    Ok((Content::read(&mut file).map_err(Error::Format)?, file))
}

impl Network {
    pub fn new(content: Content, file: &mut BufReader<File>) -> Result<Self, Error> {
        let named = content.metadata.get("general.architecture");
        let architecture = named.and_then(|it| it.to_string().ok()).cloned().unwrap_or_default();
        let length = content.metadata.get(&format!("{architecture}.context_length"));
        let mut context_tokens =
            length.and_then(|it| it.to_u32().ok()).unwrap_or(u32::MAX) as usize;
        // candle would run such a model without them, and it would write nonsense.
        if content.tensor_infos.contains_key("rope_freqs.weight") {
            return Err(Error::Unsupported("it scales its rotary positions".into()));
        }
        let cpu = &Device::Cpu;
        let weights = match architecture.as_str() {
            "llama" => {
                context_tokens = context_tokens.min(quantized_llama::MAX_SEQ_LEN);
                quantized_llama::ModelWeights::from_gguf(content, file, cpu).map(Weights::Llama)
            }
            "qwen2" => {
                quantized_qwen2::ModelWeights::from_gguf(content, file, cpu).map(Weights::Qwen2)
            }
            "qwen3" => {
                quantized_qwen3::ModelWeights::from_gguf(content, file, cpu).map(Weights::Qwen3)
            }
            other => {
                let why = format!("its architecture is `{other}`, and not llama, qwen2 or qwen3");
                return Err(Error::Unsupported(why));
            }
        };
        Ok(Self { weights: weights.map_err(Error::Format)?, context_tokens, seen: Vec::new() })
    }

    /// How many of these tokens need not be read again.
    pub fn known(&self, tokens: &[u32]) -> usize {
        let goes_on = match (tokens.strip_prefix(&self.seen[..]), &self.weights) {
            // candle's Qwen3 forgets what it wrote itself as soon as it reads two tokens at once.
            (Some(new), Weights::Qwen3(_)) => new.len() == 1,
            (new, _) => new.is_some_and(|new| !new.is_empty()),
        };
        if goes_on { self.seen.len() } else { 0 }
    }

    /// The likeliest token to follow.
    pub fn next(&mut self, tokens: &[u32], cancel: &CancellationToken) -> Result<u32, Error> {
        if tokens.len() >= self.context_tokens {
            return Err(Error::Overflow(self.context_tokens));
        }
        let known = self.known(tokens);
        // Taken, so that a failure halfway leaves nothing known.
        let mut seen = std::mem::take(&mut self.seen);
        seen.truncate(known);
        let mut logits = None;
        for piece in tokens[known..].chunks(PIECE_TOKENS) {
            if cancel.is_cancelled() {
                return Err(Error::Cancelled);
            }
            logits = Some(self.weights.forward(piece, seen.len())?);
            seen.extend(piece);
        }
        self.seen = seen;
        Ok(logits.ok_or(Error::Empty)?.flatten_all()?.argmax(0)?.to_scalar()?)
    }
}

impl Weights {
    /// Position 0 starts a new conversation.
    fn forward(&mut self, tokens: &[u32], position: usize) -> candle_core::Result<Tensor> {
        let input = Tensor::new(tokens, &Device::Cpu)?.unsqueeze(0)?;
        match self {
            Self::Llama(weights) => weights.forward(&input, position),
            Self::Qwen2(weights) => weights.forward(&input, position),
            Self::Qwen3(weights) => {
                if position == 0 {
                    weights.clear_kv_cache();
                }
                weights.forward(&input, position)
            }
        }
    }
}
