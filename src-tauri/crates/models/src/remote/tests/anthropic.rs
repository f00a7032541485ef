use super::*;

fn block(index: u32, start: &Value, deltas: &[Value]) -> Vec<Value> {
    let delta = |delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
    let start = json!({ "type": "content_block_start", "index": index, "content_block": start });
    let stop = json!({ "type": "content_block_stop", "index": index });
    [vec![start], deltas.iter().map(delta).collect(), vec![json!({ "type": "ping" }), stop]]
        .concat()
}

fn call(index: u32, name: &str, parts: &[&str]) -> Vec<Value> {
    let start = json!({ "type": "tool_use", "id": format!("t{index}"), "name": name, "input": {} });
    let part = |part| json!({ "type": "input_json_delta", "partial_json": part });
    block(index, &start, &parts.iter().map(part).collect::<Vec<_>>())
}

fn text(text: &str) -> Vec<Value> {
    let delta = json!({ "type": "text_delta", "text": text });
    block(0, &json!({ "type": "text", "text": "" }), &[delta])
}

fn stop(reason: &str) -> Vec<Value> {
    let (delta, usage) = (json!({ "stop_reason": reason }), json!({ "output_tokens": 30 }));
    let end = json!({ "type": "message_delta", "delta": delta, "usage": usage });
    vec![end, json!({ "type": "message_stop" })]
}

fn message(parts: &[Vec<Value>]) -> String {
    let usage = json!({ "input_tokens": 10, "output_tokens": 1,
                        "cache_creation_input_tokens": 200, "cache_read_input_tokens": 3000 });
    let start = json!({ "type": "message_start", "message": { "id": "m", "usage": usage } });
    typed_events(&[vec![start], parts.concat()].concat())
}

async fn serving(responses: &[String]) -> Mock {
    Mock::speaking(Protocol::Anthropic, responses).await
}

#[tokio::test]
async fn empty_signed_thinking_returns_intact_and_every_call_is_answered_first() {
    let signature = json!({ "type": "signature_delta", "signature": "c2lnbmVk" });
    let redacted = json!({ "type": "redacted_thinking", "data": "opaque" });
    let first = message(&[
        block(0, &json!({ "type": "thinking", "thinking": "" }), &[signature]),
        block(1, &redacted, &[]),
        call(2, "history", &[r#"{"ru"#, r#"ns":"4"}"#]),
        call(3, "act", &[r#"{"script":"frame size 80 Å"}"#]),
        stop("tool_use"),
    ]);
    let mock = serving(&[first, message(&[text("Waiting."), stop("end_turn")])]).await;
    let turn = mock.turn().await.unwrap();
    assert_eq!(turn.calls[1].argument.as_deref(), Ok("frame size 80 Å"));
    assert_eq!(turn.tokens, TokenUse { input: 3210, cached: 3000, output: 30 });
    let opening = mock.last_request().1;
    assert_eq!(mock.after(&interrupted(turn)).await.unwrap().text, "Waiting.");

    let (head, body) = mock.last_request();
    assert!(head.starts_with("POST /v1/messages ") && head.contains(&format!("x-api-key: {KEY}")));
    assert!(head.contains("anthropic-version: 2023-06-01"));
    assert!(body["max_tokens"].is_u64() && body["temperature"].is_null());
    assert_eq!(body["cache_control"]["type"], "ephemeral");
    for part in ["/system", "/tools", "/messages/0"] {
        assert_eq!(body.pointer(part).unwrap(), opening.pointer(part).unwrap());
    }
    let [_, assistant, user] = &body["messages"].as_array().unwrap()[..] else { panic!("{body}") };
    let thinking = json!({ "type": "thinking", "thinking": "", "signature": "c2lnbmVk" });
    assert_eq!(assistant["content"].as_array().unwrap()[..2], [thinking, redacted]);
    let parts = user["content"].as_array().unwrap();
    let kinds: Vec<_> = parts.iter().map(|part| part["type"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["tool_result", "tool_result", "text", "image", "text"]);
    assert_eq!((&parts[1]["tool_use_id"], &parts[1]["is_error"]), (&json!("t3"), &json!(true)));
    assert_eq!(parts[3]["source"]["data"], "cG5n");
}

#[tokio::test]
async fn an_overload_is_retried_even_after_text() {
    let error =
        json!({ "type": "error", "error": { "type": "overloaded_error", "message": "Busy" } });
    let mock = serving(&[
        status("529 Overloaded", &error.to_string()),
        message(&[text("Half a"), call(1, "act", &[r#"{"script":"scan"}"#]), vec![error]]),
        message(&[text("Whole."), stop("end_turn")]),
    ])
    .await;
    let turn = mock.turn().await.unwrap();
    assert_eq!((&*turn.text, turn.calls.len(), mock.request_count()), ("Whole.", 0, 3));
}

#[tokio::test]
async fn no_call_comes_of_a_message_that_ended_badly() {
    let scan = || call(0, "act", &[r#"{"script":"scan"}"#]);
    let too_long = r#"{"type":"error","error":{"message":"prompt is too long: 9 > 8"}}"#;
    for (response, expected) in [
        (message(&[scan()]), "broke off"),
        (message(&[call(0, "act", &[r#"{"script":"bias 1"#]), stop("max_tokens")]), "length limit"),
        (message(&[scan(), stop("refusal")]), "declined"),
        (message(&[scan(), stop("model_context_window_exceeded")]), "compress"),
        (status("400 No", too_long), "compress"),
    ] {
        let error = serving(&[response]).await.turn().await.unwrap_err();
        assert!(error.message.contains(expected), "{error}");
        assert_eq!(error.is_overflow, expected == "compress");
    }
    let empty = serving(&[message(&[call(0, "act", &[""]), stop("tool_use")])]).await;
    assert_eq!(empty.turn().await.unwrap().calls[0].argument, Err(String::new()));
}
