//! Remote models on a loopback server, their keys, and MCP.

use std::io::Read;
use std::net::TcpListener;
use std::path::Path;
use std::sync::mpsc;

use super::*;

const KEYS: [(&str, &str); 3] = [
    ("OPENAI_API_KEY", "sk-secret-of-openai"),
    ("ANTHROPIC_API_KEY", "sk-secret-of-anthropic"),
    ("TIPWRIGHT_API_KEY", "sk-secret-of-the-lab"),
];

/// Returns its address, and the head of each request that it is sent.
fn serve(answer: fn(&str) -> String) -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let (sender, heads) = mpsc::channel();
    std::thread::spawn(move || {
        for socket in listener.incoming() {
            let (mut socket, mut head) = (BufReader::new(socket.unwrap()), String::new());
            while !head.ends_with("\r\n\r\n") && socket.read_line(&mut head).unwrap() > 0 {}
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
            socket.read_exact(&mut vec![0; length.map_or(0, |it| it.parse().unwrap())]).unwrap();
            let response = format!("HTTP/1.0 {}", answer(&head));
            let _ = sender.send(head);
            socket.get_mut().write_all(response.as_bytes()).unwrap();
        }
    });
    (address, heads)
}

impl Desk {
    /// With a key for every provider, every provider's address on loopback, and no keyring.
    fn with_model(&self, model: &str, usual_address: &str, args: &[&str], stdin: &str) -> Done {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tipwright"));
        let plain = self.command(&[]);
        command.current_dir(&self.0).args(["--data", "data", "--model", model]).args(args);
        command.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?)))).envs(KEYS);
        for name in ["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "OLLAMA_HOST"] {
            command.env(name, usual_address);
        }
        let no_bus = format!("unix:path={}", self.0.path().join("no-bus").display());
        command.env("DBUS_SESSION_BUS_ADDRESS", no_bus).env("TIPWRIGHT_LOG", "trace");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        finish(child)
    }
}

fn everything_in(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| everything_in(&entry.unwrap().path())).collect(),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned(),
    }
}

#[test]
fn a_key_goes_to_its_own_server_and_is_kept_nowhere_even_when_quoted_back() {
    let refusing: fn(&str) -> String = |head| format!("401 No\r\n\r\nWho is {head}?");
    let failing: fn(&str) -> String = |head| {
        let error = json!({ "error": { "message": format!("Who is {head}?") } });
        format!("200 OK\r\n\r\n{error}")
    };
    let desk = Desk::new();
    let mut shown = String::new();
    for answer in [refusing, failing] {
        let ((usual, at_usual), (other, at_other)) = (serve(answer), serve(answer));
        for (model, key) in [
            ("openai:m".to_owned(), Some(KEYS[0].1)),
            ("anthropic:m".into(), Some(KEYS[1].1)),
            ("ollama:m".into(), None),
            (format!("compatible:m@{other}/v1"), Some(KEYS[2].1)),
            (format!("openai:m@{other}/v1"), None),
            (format!("anthropic:m@{other}"), None),
        ] {
            let done = desk.with_model(&model, &usual, &["say", "Hello there"], "");
            assert!(done.code == 1 && done.stdout.contains("Who is"), "{model}: {}", done.stdout);
            let heads: String = at_usual.try_iter().chain(at_other.try_iter()).collect();
            let sent: Vec<_> = KEYS.iter().map(|it| it.1).filter(|it| heads.contains(it)).collect();
            assert_eq!(sent, Vec::from_iter(key), "{model}");
            shown += &(done.stdout + &done.stderr);
        }
    }
    assert_eq!(desk.run(&["export", "all.jsonl"]).code, 0);
    let kept = everything_in(desk.0.path());
    assert!(kept.contains("[key]") && !kept.contains("sk-secret") && !shown.contains("sk-secret"));
}

#[test]
fn tokens_are_shown_with_the_run_and_a_model_can_be_tested() {
    let (address, _heads) = serve(|_| {
        let choice = json!({ "message": { "content": "Hello." }, "finish_reason": "stop" });
        let usage = json!({ "prompt_tokens": 812, "completion_tokens": 3 });
        format!("200 OK\r\n\r\n{}", json!({ "choices": [choice], "usage": usage }))
    });
    let (desk, model) = (Desk::new(), format!("compatible:m@{address}"));
    let said = desk.with_model(&model, &address, &["say", "Hello there", "--json"], "");
    let tokens = json!({ "input": 812, "cached": 0, "output": 3 });
    assert_eq!(said.lines()[0]["tokens"], tokens);
    assert_eq!(desk.json(&["runs", "1"])[0]["tokens"], tokens);
    assert!(desk.run(&["runs", "1"]).stdout.contains("812 tokens in, 3 out"));

    let tested = desk.with_model(&model, &address, &["models", "test"], "");
    assert!(tested.code == 1 && tested.stdout.contains("called no tool"), "{}", tested.stderr);
    for spec in ["compatible:m", "openai:", "openai:m@localhost:8080", "gguf:", "compatible:m@http"]
    {
        assert_eq!(desk.with_model(spec, &address, &["models", "test"], "").code, 2, "{spec}");
    }
}

/// Elsewhere the keyring cannot be hidden from the program, and a test must not write to it.
#[cfg(target_os = "linux")]
#[test]
fn without_a_keyring_the_operator_is_told_what_to_do_instead() {
    let (desk, (address, _)) = (Desk::new(), serve(|_| String::new()));
    let set = desk.with_model("none", &address, &["key", "set", "openai"], "sk-secret-typed\n");
    assert!(set.code == 1 && set.stderr.contains("no keyring"), "{}", set.stderr);
    assert!(set.stderr.contains("OPENAI_API_KEY") && !set.stderr.contains("sk-secret"));
    let status = desk.with_model("none", &address, &["key", "status", "openai", "--json"], "");
    assert!(status.lines()[0]["present"] == true && !status.stdout.contains("sk-secret"));
}

/// Makes each call in turn, and returns whether it was an error and its text.
fn mcp(desk: &Desk, flags: &[&str], calls: &[(&str, Value)]) -> Vec<(bool, String)> {
    let mut server =
        desk.command(&[&["--instrument", "sim:max", "mcp"], flags].concat()).spawn().unwrap();
    let (mut input, output) = (server.stdin.take().unwrap(), server.stdout.take().unwrap());
    let mut lines = BufReader::new(output).lines();
    let mut ask = |id: usize, method: &str, params: Value| {
        let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        writeln!(input, "{request}").unwrap();
        serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    let client = json!({ "name": "test", "version": "1" });
    let hello =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    assert_eq!(ask(0, "initialize", hello)["serverInfo"]["name"], "tipwright");
    let results = calls.iter().zip(1..).map(|((name, arguments), id)| {
        let result = ask(id, "tools/call", json!({ "name": name, "arguments": arguments }));
        (result["isError"] == true, result["content"][0]["text"].as_str().unwrap().to_owned())
    });
    let results = results.collect();
    drop(input);
    assert_eq!(finish(server).code, 0);
    results
}

#[test]
fn mcp_reads_by_default_and_is_never_taken_for_the_operator() {
    let desk = Desk::new();
    desk.json(&["rules", "add", "limit |bias| <= 3 V"]);
    let act = |script: &str| ("act", json!({ "script": script }));
    let calls = [
        act("bias 2 V"),
        act("bias 4 V"),
        act("pulse 2 V # Pulse it at 2 V."),
        ("propose_rule", json!({ "rule": "forbid poke" })),
        ("act", json!({ "script": "scan", "dry_run": true })),
    ];
    let expected = ["done, simulated", "refused", "own approval", "Proposed as rule", "one string"];
    let results = mcp(&desk, &["--allow-act", "--yes"], &calls);
    for (index, ((is_error, text), expected)) in results.iter().zip(expected).enumerate() {
        assert!(text.contains(expected) && *is_error == (index > 0), "{text}");
    }
    assert_eq!(desk.json(&["rules"])[1]["state"], "proposed");

    let read =
        mcp(&desk, &["--yes"], &[act("bias 1 V"), ("inspect", json!({ "what": "readings" }))]);
    assert!(read[0].0 && read[0].1.contains("read-only"), "{read:?}");
    assert!(read[1].1.contains("Not a present reading") && read[1].1.contains("2 V"), "{read:?}");
    assert_eq!(desk.json(&["runs"]).len(), 4);
}
