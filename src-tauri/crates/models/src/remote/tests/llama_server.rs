//! A real llama.cpp server and a real model, which `tests/llama-server/run` sets up.

use super::*;
use crate::gguf::Gguf;

const SERVER_KEY: &str = "key-of-the-test-server";

fn server(protocol: Protocol, key: &'static str) -> Remote {
    remote(protocol, &std::env::var("LLAMA_SERVER_URL").unwrap(), Some(key))
}

#[tokio::test]
#[ignore = "needs llama-server"]
async fn a_call_and_its_result_make_the_round_trip_in_three_protocols() {
    let request = "How many runs have there been? Call history.";
    let prompt = Prompt { request, memory: "", tools: &[Tool::History], ..PROMPT };
    for protocol in [Protocol::Compatible, Protocol::Anthropic, Protocol::OpenAi] {
        let model = server(protocol, SERVER_KEY);
        model.load(&|_| {}).await.unwrap();
        let turn = model.turn(&prompt, &|_| {}).await.unwrap();
        assert!(turn.calls[0].tool == "history" && turn.calls[0].argument.is_ok(), "{turn:?}");
        assert!(turn.tokens.input > 100 && turn.tokens.output > 5, "{turn:?}");

        let (first, rounds) = (turn.tokens, interrupted(turn));
        let turn = model.turn(&Prompt { rounds: &rounds, ..prompt }, &|_| {}).await.unwrap();
        assert!(turn.tokens.input > first.input, "{protocol}: {turn:?}");
        assert!(!model.abilities().sees_images, "{protocol}");
    }
}

#[tokio::test]
#[ignore = "needs llama-server"]
async fn its_overflow_and_its_refusal_of_a_key_are_understood() {
    let memory = "Run 1 took a scan. ".repeat(1000);
    let (model, prompt) =
        (server(Protocol::Compatible, SERVER_KEY), Prompt { memory: &memory, ..PROMPT });
    let error = model.turn(&prompt, &|_| {}).await.unwrap_err();
    assert!(error.is_overflow, "{error}");
    let error = server(Protocol::Compatible, "wrong").turn(&PROMPT, &|_| {}).await.unwrap_err();
    assert!(error.message.contains("check the API key"), "{error}");
}

#[tokio::test]
#[ignore = "needs llama-server"]
async fn the_same_file_on_candle_reads_the_same_tokens_and_begins_the_same_answer() {
    let request = "What is the capital of France? Answer in 1 sentence, not in 80 Å.";
    let prompt = Prompt { request, memory: "", tools: &[], ..PROMPT };
    let theirs = server(Protocol::Compatible, SERVER_KEY).turn(&prompt, &|_| {}).await.unwrap();
    let file = Gguf::new(std::env::var("LLAMA_SERVER_MODEL").unwrap().into());
    let ours = file.turn(&prompt, &|_| {}).await.unwrap();
    assert_eq!(ours.tokens.input, theirs.tokens.input);
    assert!(ours.text.split(' ').take(3).eq(theirs.text.split(' ').take(3)), "{ours:?} {theirs:?}");
}
