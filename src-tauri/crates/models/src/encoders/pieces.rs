//! Text to word pieces.

use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::{Encoding, Tokenizer};

use super::Result;

pub const UNKNOWN: u32 = 100;
pub const CLS: u32 = 101;
pub const SEP: u32 = 102;

/// Far more than any real text needs for a piece. It bounds the work on a text that is cut anyway.
const MAX_BYTES_PER_PIECE: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alphabet {
    Uncased,
    Cased,
    /// Whatever its `tokenizer.json` describes.
    Described,
}

/// Knows no special tokens, so a "[SEP]" in a user's text is only text.
pub struct Pieces(Tokenizer);

impl Pieces {
    pub fn new(vocabulary: &[u8], alphabet: Alphabet) -> Result<Self> {
        if alphabet == Alphabet::Described {
            let mut tokenizer = Tokenizer::from_bytes(vocabulary)?;
            tokenizer.set_encode_special_tokens(true);
            return Ok(Self(tokenizer));
        }
        let lowercase = alphabet == Alphabet::Uncased;
        let model = WordPiece::builder().vocab(WordPiece::read_bytes(vocabulary)?).build()?;
        let mut tokenizer = Tokenizer::new(model);
        tokenizer.with_normalizer(Some(BertNormalizer::new(true, true, None, lowercase)))?;
        tokenizer.with_pre_tokenizer(Some(BertPreTokenizer));
        Ok(Self(tokenizer))
    }

    /// Every piece, with its word and its byte offsets.
    pub fn all(&self, text: &str) -> Result<Encoding> {
        Ok(self.0.encode(text, false)?)
    }

    /// The ids of at most `count` pieces from the start.
    pub fn first(&self, count: usize, text: &str) -> Result<Vec<u32>> {
        let text = text.trim_start();
        let text = &text[..text.floor_char_boundary(count * MAX_BYTES_PER_PIECE)];
        Ok(self.0.encode_fast(text, false)?.get_ids().iter().copied().take(count).collect())
    }
}
