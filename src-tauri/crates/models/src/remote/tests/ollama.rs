use super::*;

fn lines(lines: &[Value]) -> String {
    let lines: Vec<_> = lines.iter().map(Value::to_string).collect();
    status("200 OK\r\nContent-Type: application/x-ndjson", &lines.join("\n"))
}

fn calls() -> Value {
    let call = |name, arguments| json!({ "function": { "name": name, "arguments": arguments } });
    let calls = [call("history", json!({ "runs": "4" })), call("act", json!({ "script": "scan" }))];
    let message = json!({ "role": "assistant", "content": "5 µm", "tool_calls": calls });
    json!({ "model": "mock", "message": message, "done": false })
}

fn done(reason: &str) -> Value {
    json!({ "model": "mock", "message": { "role": "assistant", "content": "" }, "done": true,
            "done_reason": reason, "prompt_eval_count": 700, "eval_count": 20 })
}

#[tokio::test]
async fn the_native_endpoint_is_told_never_to_shorten_a_prompt() {
    let mock = Mock::speaking(Protocol::Ollama, &[lines(&[calls(), done("stop")])]).await;
    let turn = mock.turn().await.unwrap();
    assert_eq!((&*turn.text, turn.calls[1].argument.as_deref()), ("5 µm", Ok("scan")));
    assert_eq!(turn.tokens, TokenUse { input: 700, cached: 0, output: 20 });
    mock.after(&interrupted(turn)).await.unwrap();

    let (head, body) = mock.last_request();
    assert!(head.starts_with("POST /api/chat "), "{head}");
    assert!(body["truncate"] == false && body["shift"] == false, "{body}");
    assert!(body["options"]["num_ctx"].is_u64() && body["options"]["temperature"].is_null());
    let messages = &body["messages"];
    assert!(messages[3]["tool_name"] == "history" && messages[4]["tool_name"] == "act", "{body}");
    assert_eq!(messages[5]["images"], json!(["cG5n"]));
}

#[tokio::test]
async fn no_call_comes_of_lines_that_ended_badly() {
    for (response, expected) in [
        (lines(&[calls()]), "broke off"),
        (lines(&[calls(), done("length")]), "length limit"),
        (lines(&[calls(), json!({ "error": "the runner died" })]), "the runner died"),
        (
            status("400 No", r#"{"error":"the input length exceeds the context length"}"#),
            "compress",
        ),
    ] {
        let error = Mock::speaking(Protocol::Ollama, &[response]).await.turn().await.unwrap_err();
        assert!(error.message.contains(expected), "{error}");
    }
}
