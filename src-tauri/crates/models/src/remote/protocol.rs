//! All that differs between the four protocols. Whatever can be left unset is, since servers
//! disagree on most parameters.

use rig_core::completion::{CacheRetention, CompletionRequest};
use rig_core::operation::Completion;
use rig_core::providers::anthropic::wire::{AnthropicConfig, Messages};
use rig_core::providers::ollama::{self, OllamaConfig};
use rig_core::providers::openai::OpenAIConfig;
use rig_core::providers::openai::responses_api::wire::Responses;
use rig_core::providers::openai::wire::{Auth, BodyRewrite, Dialect, Quirks};
use rig_core::{DynModel, Model};
use serde_json::json;

use super::transport::Http;

/// Anthropic insists on a limit, and counts thinking against it.
const ANTHROPIC_OUTPUT_TOKENS: u64 = 16_000;
/// Unless `OLLAMA_CONTEXT_LENGTH` says otherwise. Ollama's own default can be as low as 4,096.
const OLLAMA_CONTEXT_TOKENS: u32 = 32_768;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Protocol {
    /// The Responses API, since OpenAI's newer models refuse tools over chat completions.
    OpenAi,
    Anthropic,
    /// Its native API, since the compatible one shortens a long prompt without a word.
    Ollama,
    /// Chat completions.
    Compatible,
}

impl Protocol {
    pub(super) fn client(self, model: &str, key: Option<&str>, http: Http) -> DynModel<Completion> {
        let key = key.unwrap_or_default();
        let path = http.base.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        let base = format!("{}{path}", http.base.origin().ascii_serialization());
        let open_ai = |config: OpenAIConfig| {
            config.with_base_url(base.as_str()).with_auth(Auth::OptionalBearer)
        };
        match self {
            Self::OpenAi => {
                Model::new(Responses::new(open_ai(OpenAIConfig::new(key)), model), http).erase()
            }
            Self::Compatible => {
                let mut quirks = Quirks::openai();
                // Sends plain text as a string, which older chat templates need, and not as parts.
                quirks.rewrite = BodyRewrite::Perplexity;
                let dialect = Dialect::gateway("compatible", "", "").with_quirks(quirks);
                Model::new(open_ai(OpenAIConfig::with_key(&dialect, key)).chat(model), http).erase()
            }
            Self::Anthropic => {
                let provider = AnthropicConfig::new(key).with_base_url(&base);
                let most_tokens = provider.dialect.default_max_tokens(model).unwrap_or(u64::MAX);
                let wire = Messages {
                    model: model.into(),
                    default_max_tokens: Some(most_tokens.min(ANTHROPIC_OUTPUT_TOKENS)),
                    prompt_caching: false,
                    static_prefix_cache_ttl: None,
                    strict_tools: false,
                    tool_input_streaming: provider.dialect.quirks.tool_input_streaming,
                    provider,
                };
                Model::new(wire, http).erase()
            }
            Self::Ollama => {
                let base = base.trim_end_matches("/v1");
                let provider = OllamaConfig::new().with_base_url(base).with_api_key(key);
                Model::new(ollama::Chat::new(provider, model), http).erase()
            }
        }
    }

    pub(super) fn tune(self, request: CompletionRequest) -> CompletionRequest {
        match self {
            // OpenAI would otherwise keep the conversation.
            Self::OpenAi => request.additional_params(json!({ "store": false })),
            Self::Anthropic => request.cache(CacheRetention::Short),
            Self::Ollama => {
                let chosen = std::env::var("OLLAMA_CONTEXT_LENGTH").ok();
                let tokens = chosen.and_then(|it| it.parse().ok()).unwrap_or(OLLAMA_CONTEXT_TOKENS);
                let whole = json!({ "num_ctx": tokens, "truncate": false, "shift": false });
                request.additional_params(whole).accept_unknown_finish_reasons(true)
            }
            Self::Compatible => request.accept_unknown_finish_reasons(true),
        }
    }
}
