//! The published models, each pinned to a revision.

use super::bert::{Family, Shape};
use super::pieces::Alphabet;
use crate::hub::Pinned;

const UNCASED_VOCABULARY: &str = "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3";

pub struct Published {
    repo: &'static str,
    revision: &'static str,
    vocabulary_sha256: &'static str,
    weights_sha256: &'static str,
    pub alphabet: Alphabet,
    pub shape: Shape,
    pub tuning: Option<&'static [u8]>,
}

impl Published {
    pub fn vocabulary(&self) -> Pinned {
        let name =
            if self.alphabet == Alphabet::Described { "tokenizer.json" } else { "vocab.txt" };
        self.file(name, self.vocabulary_sha256)
    }

    pub fn weights(&self) -> Pinned {
        self.file("model.safetensors", self.weights_sha256)
    }

    fn file(&self, name: &'static str, sha256: &'static str) -> Pinned {
        Pinned { repo: self.repo, revision: self.revision, name, sha256 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum EmbeddingModel {
    /// Its cosines are crowded: unrelated texts score about 0.75.
    #[default]
    E5Small,
    /// Twice as fast. Unrelated texts score about 0.1.
    MiniLm,
}

/// How an embedding model expects its input.
pub struct Recipe {
    pub published: Published,
    pub query_prefix: &'static str,
    pub passage_prefix: &'static str,
    pub max_positions: usize,
}

impl EmbeddingModel {
    pub(super) const fn recipe(self) -> &'static Recipe {
        match self {
            Self::E5Small => &E5_SMALL,
            Self::MiniLm => &MINI_LM,
        }
    }
}

const E5_SMALL: Recipe = Recipe {
    published: Published {
        repo: "intfloat/e5-small-v2",
        revision: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
        vocabulary_sha256: UNCASED_VOCABULARY,
        weights_sha256: "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
        alphabet: Alphabet::Uncased,
        shape: Shape { family: Family::Bert, layers: 12, heads: 12, width: 384 },
        tuning: None,
    },
    query_prefix: "query: ",
    passage_prefix: "passage: ",
    max_positions: 512,
};

/// New weights need a migration that drops the journal's `vectors` and `sketches`.
pub const SEARCHER: Recipe = Recipe {
    published: Published {
        tuning: Some(include_bytes!("../../tuned/searcher.safetensors")),
        ..E5_SMALL.published
    },
    ..E5_SMALL
};

const MINI_LM: Recipe = Recipe {
    published: Published {
        repo: "sentence-transformers/all-MiniLM-L6-v2",
        revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        vocabulary_sha256: UNCASED_VOCABULARY,
        weights_sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        alphabet: Alphabet::Uncased,
        shape: Shape { family: Family::Bert, layers: 6, heads: 12, width: 384 },
        tuning: None,
    },
    query_prefix: "",
    passage_prefix: "",
    max_positions: 256,
};

pub const RERANKER: Published = Published {
    repo: "cross-encoder/ms-marco-MiniLM-L6-v2",
    revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    vocabulary_sha256: UNCASED_VOCABULARY,
    weights_sha256: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    alphabet: Alphabet::Uncased,
    shape: Shape { family: Family::Bert, layers: 6, heads: 12, width: 384 },
    tuning: None,
};

/// Its layer norm's larger epsilon makes no difference at eight bits.
pub const JUDGE: Published = Published {
    repo: "cross-encoder/nli-deberta-v3-base",
    revision: "6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
    vocabulary_sha256: "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964",
    weights_sha256: "d8148c6d49e0a7925134294c56326c71fe0ab1dc390e37355e00c7efbb488afa",
    alphabet: Alphabet::Described,
    shape: Shape { family: Family::Deberta, layers: 12, heads: 12, width: 768 },
    tuning: Some(include_bytes!("../../tuned/judge.safetensors")),
};

pub const FILTER: Published = Published {
    repo: "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank",
    revision: "5f0c82792b7ea14c6484e015b6a072009496b7f2",
    vocabulary_sha256: "fe0fda7c425b48c516fc8f160d594c8022a0808447475c1a7c6d6479763f310c",
    weights_sha256: "22b9ecde52fec5c97e8c54a293be768727df95a81c6c8dccb03f262a50c58324",
    alphabet: Alphabet::Cased,
    shape: Shape { family: Family::Bert, layers: 12, heads: 12, width: 768 },
    tuning: None,
};
