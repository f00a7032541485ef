use super::*;

fn scan() -> Value {
    json!({ "type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "act",
            "arguments": r#"{"script":"scan"}"#, "status": "completed" })
}

fn response(items: &[Value], ending: Option<Value>) -> String {
    let steps = items.iter().enumerate().flat_map(|(index, item)| {
        ["response.output_item.added", "response.output_item.done"]
            .map(|kind| json!({ "type": kind, "output_index": index, "item": item }))
    });
    typed_events(&steps.chain(ending).collect::<Vec<_>>())
}

fn completed(items: &[Value]) -> String {
    let usage = json!({ "input_tokens": 900, "output_tokens": 40, "total_tokens": 940,
                        "input_tokens_details": { "cached_tokens": 512 } });
    let whole = json!({ "id": "r", "status": "completed", "output": items, "usage": usage });
    response(items, Some(json!({ "type": "response.completed", "response": whole })))
}

#[tokio::test]
async fn nothing_is_stored_so_encrypted_reasoning_returns_with_the_results() {
    let reasoning =
        json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed" });
    let reply = json!({ "type": "message", "id": "msg_1", "role": "assistant", "status": "completed",
                        "content": [{ "type": "output_text", "text": "Flat." }] });
    let responses = [completed(&[reasoning, scan()]), completed(&[reply])];
    let mock = Mock::speaking(Protocol::OpenAi, &responses).await;
    let turn = mock.turn().await.unwrap();
    assert_eq!(turn.calls[0].argument.as_deref(), Ok("scan"));
    assert_eq!(turn.tokens, TokenUse { input: 900, cached: 512, output: 40 });
    assert_eq!(mock.after(&interrupted(turn)).await.unwrap().text, "Flat.");

    let (head, body) = mock.last_request();
    assert!(head.starts_with("POST /v1/responses ") && head.contains(&format!("Bearer {KEY}")));
    assert_eq!(body["store"], false);
    assert_eq!(body["include"], json!(["reasoning.encrypted_content"]));
    assert!(body["tools"][0]["name"] == "act" && body["temperature"].is_null());
    let input = &body["input"];
    assert_eq!(input[1]["encrypted_content"], "sealed", "{input}");
    assert!(input[2]["call_id"] == "call_1" && input[3]["call_id"] == "call_1", "{input}");
    assert_eq!(input[3]["type"], "function_call_output");
    assert!(input.to_string().contains("data:image/png;base64,cG5n"), "{input}");
}

#[tokio::test]
async fn no_call_comes_of_a_response_that_ended_badly() {
    let incomplete = |reason| {
        let whole = json!({ "output": [scan()], "incomplete_details": { "reason": reason } });
        Some(json!({ "type": "response.incomplete", "response": whole }))
    };
    let failed = |code| {
        let error = json!({ "code": code, "message": format!("Not with {KEY}") });
        Some(json!({ "type": "response.failed", "response": { "error": error } }))
    };
    for (ending, expected) in [
        (None, "broke off"),
        (incomplete("max_output_tokens"), "length limit"),
        (incomplete("content_filter"), "content_filter"),
        (incomplete("brand_new"), "brand_new"),
        (failed("invalid_prompt"), "Not with [key]"),
        (failed("context_length_exceeded"), "compress"),
        (Some(json!({ "type": "error", "message": "Lost" })), "Lost"),
        (Some(json!({ "type": "response.refusal.done", "refusal": "not that" })), "not that"),
    ] {
        let mock = Mock::speaking(Protocol::OpenAi, &[response(&[scan()], ending)]).await;
        let error = mock.turn().await.unwrap_err();
        assert!(error.message.contains(expected), "{error}");
    }
}
