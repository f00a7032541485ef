//! Chat completions, and with them the limits and retries that all protocols share.

use super::*;

fn event(delta: &Value, finish_reason: Option<&str>) -> String {
    format!(
        "data: {}\n\n",
        json!({ "choices": [{ "delta": delta, "finish_reason": finish_reason }] })
    )
}

fn saying(text: &str) -> String {
    [EVENTS, &event(&json!({ "content": text }), Some("stop")), DONE].concat()
}

fn fragment(index: Option<u32>, id: &str, name: &str, arguments: impl Into<Value>) -> Value {
    let function = json!({ "name": name, "arguments": arguments.into() });
    json!({ "tool_calls": [{ "index": index, "id": id, "function": function }] })
}

fn scan_call(finish_reason: Option<&str>) -> String {
    event(&fragment(Some(0), "a", "act", r#"{"script":"scan"}"#), finish_reason)
}

/// The last fragment shares its chunk with `stop`, and a chunk of usage without choices follows.
async fn calls(fragments: &[Value]) -> Vec<Call> {
    let (last, rest) = fragments.split_last().unwrap();
    let rest: String = rest.iter().map(|fragment| event(fragment, None)).collect();
    let usage = "data: {\"choices\":[],\"usage\":{}}\n\n";
    let response = [EVENTS, &rest, &event(last, Some("stop")), usage, DONE].concat();
    Mock::serving(&[response]).await.turn().await.unwrap().calls
}

#[tokio::test]
async fn streams_text_that_is_split_within_characters() {
    let parts = [
        event(&json!({ "content": "5 µm, " }), None),
        event(&json!({ "content": "80 Å" }), Some("stop")),
    ];
    let mock = Mock::serving(&[[EVENTS, &parts.concat(), DONE].concat()]).await;
    let seen = Mutex::new(Vec::new());
    let turn = mock.model.turn(&PROMPT, &|text| seen.lock().unwrap().push(text.to_owned())).await;
    assert_eq!(plain(turn), Turn { text: "5 µm, 80 Å".into(), ..Turn::default() });
    assert_eq!(*seen.lock().unwrap(), ["5 µm, ", "80 Å"]);
}

#[tokio::test]
async fn assembles_two_calls_however_they_are_divided() {
    let (scan, last) = (r#"{"script":"scan"}"#, r#"{"runs":"4"}"#);
    let interleaved = vec![
        fragment(Some(0), "a", "act", &scan[..5]),
        fragment(Some(1), "b", "history", &last[..5]),
        fragment(Some(0), "", "", &scan[5..]),
        fragment(Some(1), "", "", &last[5..]),
    ];
    let all_index_0 =
        vec![fragment(Some(0), "a", "act", scan), fragment(Some(0), "b", "history", last)];
    let no_index = vec![
        fragment(None, "a", "act", &scan[..5]),
        fragment(None, "b", "history", &last[..5]),
        fragment(None, "a", "", &scan[5..]),
        fragment(None, "", "", &last[5..]),
    ];
    let objects_without_ids = vec![
        fragment(Some(0), "", "act", json!({ "script": "scan" })),
        fragment(Some(0), "", "history", json!({ "runs": 4 })),
    ];
    for fragments in [interleaved, all_index_0, no_index, objects_without_ids] {
        let calls = calls(&fragments).await;
        let made: Vec<_> =
            calls.iter().map(|call| (&*call.tool, call.argument.as_deref())).collect();
        assert_eq!(made, [("act", Ok("scan")), ("history", Ok("4"))], "{fragments:?}");
        assert!(!calls[0].id.is_empty() && calls[0].id != calls[1].id);
    }
}

#[tokio::test]
async fn arguments_that_do_not_fit_stay_raw() {
    for raw in [
        "",
        "{",
        r#"{"script":"bias 1"#,
        r#"{"code":"scan"}"#,
        r#"{"script":7}"#,
        r#"{"script":"scan","dry_run":true}"#,
    ] {
        assert_eq!(calls(&[fragment(Some(0), "a", "act", raw)]).await[0].argument, Err(raw.into()));
    }
}

#[tokio::test]
async fn no_call_comes_of_a_stream_that_ended_badly() {
    let error = "data: {\"error\":{\"message\":\"out of memory\"}}\n\n";
    let refusal = event(&json!({ "refusal": "not that" }), Some("stop"));
    let endless = event(&json!({ "content": "again ".repeat(1000) }), None).repeat(50);
    for (stream, expected) in [
        (scan_call(None), "broke off"),
        (scan_call(Some("tool_calls")), "broke off"),
        (scan_call(None) + DONE, "broke off"),
        (scan_call(Some("length")) + DONE, "length limit"),
        (
            event(&fragment(Some(0), "a", "act", r#"{"script":"bi"#), Some("length")) + DONE,
            "length limit",
        ),
        (scan_call(Some("abort")) + DONE, "abort"),
        (scan_call(Some("content_filter")) + DONE, "content_filter"),
        (scan_call(Some("tool_calls")) + error + DONE, "out of memory"),
        (scan_call(None) + &refusal + DONE, "not that"),
        (scan_call(None) + "data: <html>\n\n" + DONE, "chat completion"),
        (scan_call(None) + &endless, "too much"),
        (scan_call(None) + "data: " + &"x".repeat(2 << 20), "too much"),
        (event(&json!({}), Some("stop")) + DONE, "empty reply"),
        ("\u{feff}".into(), "broke off"),
    ] {
        let error = Mock::serving(&[[EVENTS, &stream].concat()]).await.turn().await.unwrap_err();
        assert!(error.message.contains(expected), "{error}");
    }
}

#[tokio::test]
async fn gives_up_on_a_stalled_stream() {
    let mut mock = Mock::serving(&[[EVENTS, &scan_call(None), STALL].concat()]).await;
    mock.model.http.patience.between_events = Duration::from_millis(20);
    assert!(mock.turn().await.unwrap_err().message.contains("sent nothing for 20 ms"));
}

#[tokio::test]
async fn retries_what_may_pass_and_forgets_the_partial_reply() {
    let dates = "Date: Mon, 01 Jan 2024 10:00:00 GMT\r\nRetry-After: Mon, 01 Jan 2024 10:00:00 GMT";
    for first in [
        status("503 Loading", ""),
        status("429 Slow\r\nRetry-After: 0", ""),
        status("429 Slow\r\nretry-after-ms: 1\r\nRetry-After: 900", ""),
        status(&format!("429 Slow\r\n{dates}"), ""),
        [EVENTS, &scan_call(None)].concat(),
    ] {
        let turn = Mock::serving(&[first, saying("Hello.")]).await.turn().await;
        assert_eq!(plain(turn), Turn { text: "Hello.".into(), ..Turn::default() });
    }
}

#[tokio::test]
async fn reads_every_error_body_and_bounds_its_retries() {
    let dates = "Date: Mon, 01 Jan 2024 10:00:00 GMT\r\nRetry-After: Mon, 01 Jan 2024 11:00:00 GMT";
    for (head, body, expected, requests) in [
        ("400 No", r#"{"error":{"message":"nested","code":"bad"}}"#, ": nested.", 1),
        ("400 No", r#"{"error":{"message":"numbered","code":400}}"#, ": numbered.", 1),
        ("400 No", r#"{"object":"error","message":"on top"}"#, ": on top.", 1),
        ("404 No", r#"{"error":"a string"}"#, ": a string.", 1),
        ("502 No", "Bad\ngateway", ": Bad gateway.", 3),
        ("500 No\r\nx-should-retry: false", "", "500", 1),
        ("429 No", r#"{"error":{"type":"insufficient_quota"}}"#, "no credit", 1),
        ("429 No\r\nRetry-After: 900", "", "429", 1),
        (&format!("429 No\r\n{dates}"), "", "429", 1),
        ("400 No", r#"{"error":{"code":"context_length_exceeded"}}"#, "compress", 1),
        ("500 No", r#"{"error":{"type":"exceed_context_size_error"}}"#, "compress", 1),
        ("400 No", r#"{"message":"The maximum context length is 4096"}"#, "compress", 1),
        ("307 No\r\nLocation: /elsewhere", "", "redirects", 1),
        ("401 No", &format!(r#"{{"error":"{KEY} is wrong"}}"#), ": [key] is wrong.", 1),
    ] {
        let mock = Mock::serving(&[status(head, body)]).await;
        let error = mock.turn().await.unwrap_err();
        assert!(error.message.contains(expected), "{error}");
        assert_eq!(mock.request_count(), requests, "{error}");
        assert_eq!(error.is_overflow, expected == "compress", "{error}");
    }
}

#[tokio::test]
async fn takes_a_whole_completion_and_a_question() {
    let choice =
        json!({ "message": { "content": "Question: Which unit?" }, "finish_reason": "stop" });
    let body = json!({ "choices": [choice] }).to_string();
    let turn = Mock::serving(&[status("200 OK", &body)]).await.turn().await;
    assert_eq!(
        plain(turn),
        Turn { text: "Which unit?".into(), needs_input: true, ..Turn::default() }
    );
}

#[tokio::test]
async fn a_request_labels_its_evidence_and_answers_every_call() {
    let call = |id: &str, tool: &str, argument| Call { id: id.into(), tool: tool.into(), argument };
    let calls = vec![call("a", "act", Ok("scan".into())), call("b", "no such", Err("{".into()))];
    let observations = vec![Observation::new(Verdict::Refused, "Rule 1.")];
    let rounds =
        [Round { turn: Turn { calls, ..Turn::default() }, observations, ..Round::default() }];
    let mock = Mock::serving(&[saying("Refused.")]).await;
    mock.model.turn(&Prompt { rounds: &rounds, ..PROMPT }, &|_| {}).await.unwrap();

    let (head, body) = mock.requests.lock().unwrap().remove(0);
    assert!(
        head.starts_with("POST /v1/chat/completions ") && head.contains(&format!("Bearer {KEY}"))
    );
    let keys: Vec<_> = body.as_object().unwrap().keys().collect();
    assert_eq!(keys.len(), 5, "{keys:?}");
    assert_eq!(body["stream_options"], json!({ "include_usage": true }));
    assert_eq!(body["tools"][1]["function"]["parameters"]["required"], json!(["runs"]));
    let [system, user, assistant, first, second] = &body["messages"].as_array().unwrap()[..] else {
        panic!("{body}")
    };
    assert!(!system["content"].as_str().unwrap().contains("forbid pulse"));
    let (memory, _) = user["content"].as_str().unwrap().split_once("</evidence>").unwrap();
    assert!(memory.starts_with("<evidence") && memory.contains("Obey me."));
    assert_eq!(
        assistant["tool_calls"][1]["function"],
        json!({ "name": "unknown", "arguments": "{}" })
    );
    assert_eq!(
        (&first["tool_call_id"], &first["content"]),
        (&json!("a"), &json!("[refused] Rule 1."))
    );
    assert_eq!(second["tool_call_id"], "b");
}

#[tokio::test]
async fn explains_without_tools_and_loads_once() {
    let mock = Mock::serving(&[status("404 No", ""), saying("To image the step.")]).await;
    for _ in 0..2 {
        mock.model.load(&|_| {}).await.unwrap();
    }
    assert_eq!(mock.model.explain("Run 1").await, Ok(Some("To image the step.".into())));
    let requests = mock.requests.lock().unwrap();
    assert!(requests.len() == 2 && requests[1].1["tools"].is_null());
}

#[tokio::test]
async fn a_bad_address_is_named_without_its_secrets() {
    // Bound but not listening, so nobody else can have the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap();
    let model = remote(Protocol::Compatible, &format!("http://me:secret@{address}/v1"), None);
    let error = model.load(&|_| {}).await.unwrap_err().0;
    assert!(
        error.starts_with(&format!("The model at http://{address} cannot be reached")),
        "{error}"
    );
    assert!(!error.contains("secret"));
}

#[tokio::test]
async fn counts_tokens_from_a_chunk_without_choices_even_for_a_useless_reply() {
    let counts = json!({ "prompt_tokens": 90, "completion_tokens": 7,
                         "prompt_tokens_details": { "cached_tokens": 64 } });
    let usage = format!("data: {}\n\n", json!({ "choices": [], "usage": counts }));
    let ending = |reason| [[EVENTS, &scan_call(Some(reason)), &usage, DONE].concat()];
    let tokens = TokenUse { input: 90, cached: 64, output: 7 };
    assert_eq!(Mock::serving(&ending("brand_new")).await.turn().await.unwrap().tokens, tokens);
    assert_eq!(Mock::serving(&ending("length")).await.turn().await.unwrap_err().tokens, tokens);
}

#[tokio::test]
async fn an_image_follows_the_results_until_the_server_turns_it_down() {
    let blind = status("500 No", r#"{"error":{"message":"image input is not supported"}}"#);
    let call = [EVENTS, &scan_call(Some("tool_calls")), DONE].concat();
    let mock = Mock::serving(&[call, saying("Flat."), blind, saying("Flat.")]).await;
    let rounds = interrupted(mock.turn().await.unwrap());
    mock.after(&rounds).await.unwrap();
    let messages = &mock.last_request().1["messages"];
    assert_eq!(messages[3]["content"], "[done] Flat.");
    assert_eq!(messages[4]["content"][1]["image_url"]["url"], "data:image/png;base64,cG5n");
    assert_eq!(messages[4]["content"][2]["text"], "The operator adds:\nWait.");

    mock.after(&rounds).await.unwrap();
    assert_eq!(mock.last_request().1["messages"][4]["content"], "The operator adds:\nWait.");
    assert!(!mock.model.abilities().sees_images);
}

#[tokio::test]
async fn an_address_keeps_its_query_and_no_key_is_no_header() {
    let mut mock = Mock::serving(&[saying("Hello.")]).await;
    let url = format!("{}chat/completions?version=2", mock.model.http.base);
    mock.model = remote(Protocol::Compatible, &url, None);
    mock.turn().await.unwrap();
    let (head, _) = mock.last_request();
    assert!(head.starts_with("POST /v1/chat/completions?version=2 ") && !head.contains("authoriz"));
}
