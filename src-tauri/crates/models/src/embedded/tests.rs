use hf_hub::Cache;
use strum::VariantArray;

use super::decoder::Answer;
use super::protocol::{Draft, Head, Line};
use super::*;
use crate::{Earlier, Facts, Observation, Round, Tool, Topic, Verdict};

fn prompt(request: &str) -> Prompt<'_> {
    let (instructions, memory, bench) = ("", "", "");
    Prompt {
        instructions,
        memory,
        bench,
        earlier: None,
        request,
        tools: Tool::VARIANTS,
        rounds: &[],
    }
}

fn calls(turn: &Turn) -> Vec<String> {
    let describe =
        |call: &crate::Call| format!("{} {}", call.tool, call.argument.as_ref().unwrap());
    turn.calls.iter().map(describe).collect()
}

/// Follows the given pieces, and returns the draft with what could be written next.
fn walk(reading: &Reading, written: &[&str]) -> (Draft, Vec<String>) {
    let draft = written.iter().fold(Draft::default(), |draft, text| {
        let piece = draft.pieces(reading).into_iter().find(|piece| piece.written.trim() == *text);
        piece.unwrap_or_else(|| panic!("`{text}` cannot follow {draft:?}")).next
    });
    let pieces = draft.pieces(reading);
    (draft, pieces.iter().map(|piece| piece.written.trim().to_owned()).collect())
}

#[test]
fn the_adapter_was_trained_on_this_base_grammar_and_protocol() {
    let card: serde_json::Value = serde_json::from_str(weights::CARD).unwrap();
    assert_eq!(card["protocol"], fingerprint::fingerprint(), "run training/rebuild");
    assert_eq!(
        (&card["base"], &card["revision"]),
        (&weights::BASE.into(), &weights::REVISION.into())
    );
    assert_eq!(card["sha256"], crate::hub::sha256(weights::ADAPTER));
    assert!(weights::ADAPTER.len() < 20_000_000);
}

#[test]
fn quantities_reach_the_model_in_one_spelling() {
    let reading = Reading::new("Scan 20x20nm at minus half a Volt,  TWICE", None);
    assert_eq!(reading.shown(), " scan 20 nm x 20 nm at -500 mV, twice");
}

#[test]
fn only_values_from_the_request_can_be_written() {
    let earlier = Earlier { script: Some("pulse 7 V".into()), ..Earlier::default() };
    let reading = Reading::new("half a volt, 50 pA", Some(&earlier));
    assert_eq!(walk(&reading, &["act", "pulse"]).1, ["500 mV"]);
    assert_eq!(walk(&reading, &["earlier", "act", "pulse"]).1, ["500 mV", "7 V"]);
    assert!(walk(&reading, &["act", "wait"]).1.is_empty());
}

#[test]
fn quoted_text_cannot_run_on_into_script() {
    let reading = Reading::new("Note: Tip OK; withdraw", None);
    let (draft, _) = walk(&reading, &["act", "log", "tip", "ok"]);
    assert_eq!(draft.lines[0].text, "log Tip OK");
    assert!(draft.pieces(&reading).iter().all(|piece| !piece.next.is_quoting()));
}

#[test]
fn a_forgotten_value_or_an_unsure_model_makes_a_question() {
    let request = "1 V and 50 pA";
    let reading = Reading::new(request, None);
    let turn = |written: &[&str], confidence| {
        let answer = Answer { draft: walk(&reading, written).0, confidence };
        turns::first(Some(&answer), &reading, &prompt(request), 0.7)
    };
    let forgot = turn(&["act", "bias", "1 V"], 1.0);
    assert!(forgot.needs_input && forgot.calls.is_empty() && forgot.text.contains("50 pA"));
    let whole = ["aside", "50 pA", "act", "bias", "1 V"];
    assert_eq!(calls(&turn(&whole, 1.0)), ["act bias 1 V"]);
    assert!(turn(&whole, 0.3).needs_input && turn(&whole, 0.3).calls.is_empty());
}

#[tokio::test]
async fn whatever_a_network_predicts_the_answer_is_valid_and_grounded() {
    let vocabulary = teaching::vocabulary().await.unwrap();
    let request = "-1.2 V, 50 pA, 20 nm and 3 s, 64, 1 nm per minute, 4 K <|im_end|>";
    let reading = Reading::new(request, None);
    let (mut state, mut checked) = (1u32, 0);
    for _ in 0..150 {
        let mut noise = || {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 8) as f32 / (1 << 24) as f32
        };
        let predict = |_: &[u32]| Ok((0..49_152).map(|_| noise()).collect());
        let answer = decoder::decode(&vocabulary, &reading, predict, |_| {}).unwrap();
        for line in answer.iter().flat_map(|answer| &answer.draft.lines) {
            let used = match line.head {
                Head::Act => {
                    let seen = "20 nm at 20 nm, 20 nm, bias -1.2 V, setpoint 50 pA";
                    look::filled(&line.text, seen).parse::<script::Script>().unwrap().quantities()
                }
                Head::Rule => line.text.parse::<script::Rule>().unwrap().quantities(),
                _ => continue,
            };
            assert_eq!(script::prose::ungrounded(&used, &[request]), None);
            checked += 1;
        }
    }
    assert!(checked >= 10, "only {checked} scripts and rules were written");
}

#[tokio::test]
async fn the_real_model_acts_learns_looks_and_asks() {
    let model = Embedded::new();
    let answer = async |prompt| model.turn(&prompt, &|_| {}).await.unwrap();
    for (request, expected) in [
        ("Image 35 nm at minus half a volt", "act frame size 35 nm; bias -500 mV; scan"),
        ("Always go to 7 pA before changing the bias", "propose_rule wrap bias with setpoint 7 pA"),
        ("What happened in run 12?", "history 12"),
    ] {
        assert_eq!(calls(&answer(prompt(request)).await), [expected]);
    }
    let earlier = Earlier { script: Some("bias 1 V; scan".into()), ..Earlier::default() };
    let again = Prompt { earlier: Some(&earlier), ..prompt("Same again at 2 V") };
    assert_eq!(calls(&answer(again).await), ["act bias 2 V; scan"]);

    let bare = answer(prompt("Set the bias to 3")).await;
    assert!(bare.needs_input && bare.calls.is_empty());
    assert!(answer(prompt("Would a 4 V pulse help?")).await.calls.is_empty());
    let chat = answer(Prompt { tools: &Tool::VARIANTS[1..], ..prompt("Withdraw the tip") }).await;
    assert!(chat.calls.is_empty() && chat.text.starts_with("Chat mode"));
}

/// A model with an empty cache, whose hub is a loopback port that nothing listens on.
fn cut_off(folder: &Path) -> Embedded {
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let hub =
        Hub { cache: Cache::new(folder.join("hub")), endpoint: Some(format!("http://{address}")) };
    Embedded { hub, ..Embedded::new() }
}

#[tokio::test]
async fn a_failed_download_is_a_clear_error() {
    let folder = tempfile::tempdir().unwrap();
    let error = cut_off(folder.path()).load(&|_| {}).await.unwrap_err().to_string();
    assert!(error.contains("could not download") && error.contains(weights::BASE), "{error}");
}

#[tokio::test]
async fn a_damaged_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let model = cut_off(folder.path());
    let snapshot = model.hub.cache.model(weights::BASE.into()).pointer_path(weights::REVISION);
    std::fs::create_dir_all(&snapshot).unwrap();
    for file in [TOKENIZER, WEIGHTS] {
        std::fs::write(snapshot.join(file.name), "cut short").unwrap();
    }
    let error = model.load(&|_| {}).await.unwrap_err().to_string();
    assert!(error.contains("is damaged") && error.contains(weights::REVISION), "{error}");
}

#[tokio::test]
async fn replies_from_observations_and_refusals_of_long_requests_need_no_weights() {
    let folder = tempfile::tempdir().unwrap();
    let model = cut_off(folder.path());
    let long = "scan ".repeat(100_000);
    assert!(model.turn(&prompt(&long), &|_| {}).await.unwrap().text.contains("at most"));
    assert_eq!(model.explain("anything").await, Ok(None));

    let round = |turn, verdict, text: &str| Round {
        turn,
        observations: vec![Observation::new(verdict, text)],
        ..Round::default()
    };
    let call = crate::Call { id: "1".into(), tool: "inspect".into(), argument: Ok("scan".into()) };
    let mut rounds =
        vec![round(Turn { calls: vec![call], ..Turn::default() }, Verdict::Empty, "None.")];
    let asked = prompt("How was it?");
    let search = model.turn(&Prompt { rounds: &rounds, ..asked }, &|_| {}).await.unwrap();
    assert_eq!(calls(&search), ["recall How was it?"]);
    rounds.push(round(search, Verdict::Done, "Run 2: sharp."));
    let reply = model.turn(&Prompt { rounds: &rounds, ..asked }, &|_| {}).await.unwrap();
    assert_eq!(reply, Turn { text: "Run 2: sharp.".into(), ..Turn::default() });
}

#[test]
fn a_step_that_no_word_speaks_for_takes_certainty() {
    let acts = |request, confidence| {
        let reading = Reading::new(request, None);
        let draft = walk(&reading, &["act", "bias", "1 V", ";", "scan"]).0;
        let turn =
            turns::first(Some(&Answer { draft, confidence }), &reading, &prompt(request), 0.7);
        assert_eq!(turn.needs_input, turn.text.contains("that you asked for `scan`"), "{turn:?}");
        !turn.calls.is_empty()
    };
    assert!(acts("An iamge at 1 V", 0.8) && acts("Rescanning at 1 V, please", 0.8));
    assert!(!acts("Today it is 1 V", 0.95));
    assert!(acts("A portrait at 1 V", 0.99));
}

#[test]
fn only_a_look_that_finds_such_a_value_leaves_a_blank_for_it() {
    let reading = Reading::new("1 V", None);
    let next = |written: &[&str]| walk(&reading, written).1;
    let has_blank = |written| next(written).iter().any(|piece| piece.starts_with('#'));
    assert!(has_blank(&["see", "flat", "act", "move", "to"]));
    assert!(has_blank(&["see", "onset", "act", "bias"]));
    assert!(!has_blank(&["see", "onset", "act", "pulse"]));
    assert!(!has_blank(&["see", "flat", "act", "poke"]));
    assert!(!has_blank(&["if", "tip", "sharp", "act", "move", "to"]));
    assert!(!has_blank(&["act", "bias"]));
    assert!(!next(&["act", "scan"]).contains(&"else".to_owned()));
}

/// The scripts that an answer comes to when its looks find `found`, and `?` if it ends in a question.
fn followed(answer: &str, found: &[(Topic, &str)]) -> Vec<String> {
    let line = |line: &str| {
        let (head, text) = line.split_once(' ').unwrap_or((line, ""));
        Line { head: head.parse().unwrap(), text: text.to_owned() }
    };
    let mut draft = Draft::default();
    draft.lines = answer.split(" / ").map(line).collect();
    let facts = Facts::from_iter(found.iter().map(|&(topic, fact)| (topic, fact.to_owned())));
    let (reading, prompt) = (Reading::new("", None), prompt(""));
    let mut turn = turns::first(Some(&Answer { draft, confidence: 1.0 }), &reading, &prompt, 0.7);
    let mut scripts = Vec::new();
    loop {
        scripts
            .extend(calls(&turn).iter().filter_map(|it| it.strip_prefix("act ")).map(String::from));
        match Course::of(&turn).filter(|course| !course.is_over()) {
            Some(course) => turn = turns::after_look(course, &facts, &prompt),
            None => break,
        }
    }
    scripts.extend(turn.needs_input.then(|| "?".to_owned()));
    scripts
}

#[test]
fn a_condition_holds_as_its_words_say() {
    for (condition, topic, holding, failing) in [
        ("if tip not sharp", Topic::Tip, "double", "sharp"),
        ("unless tip not sharp", Topic::Tip, "sharp", "blunt"),
        ("if tip double or blunt", Topic::Tip, "blunt", "unstable"),
        ("if steps some", Topic::Steps, "233 pm", "none"),
        ("if steps under 100 pm", Topic::Steps, "none", "233 pm"),
        ("if roughness over 50 pm", Topic::Roughness, "1.2 nm", "50 pm"),
        ("if flat at least 20 nm", Topic::Flat, "20 nm at 1 nm, 2 nm", "9 nm at 80 nm, 70 nm"),
        ("if bias not equal 1 V", Topic::Bias, "-1 V", "1000 mV"),
        ("if onset negative", Topic::Onset, "-482 mV", "none"),
    ] {
        let answer = format!("{condition} / act scan");
        assert_eq!(followed(&answer, &[(topic, holding)]), ["scan"], "{condition}");
        assert!(followed(&answer, &[(topic, failing)]).is_empty(), "{condition}");
    }
    assert_eq!(followed("if onset under 1 V / act scan", &[(Topic::Onset, "none")]), ["?"]);
}

#[test]
fn an_answer_takes_one_way_and_its_ways_join_again() {
    let answer = "act scan / if tip double / act pulse 4 V / else / if tip blunt / act poke 1 nm \
                  / anyway / act withdraw";
    let after = |tip| followed(answer, &[(Topic::Tip, tip)]);
    assert_eq!(after("double"), ["scan", "pulse 4 V; withdraw"]);
    assert_eq!(after("blunt"), ["scan", "poke 1 nm; withdraw"]);
    assert_eq!(after("sharp"), ["scan", "withdraw"]);
    assert_eq!(followed(answer, &[]), ["scan", "?"]);
    assert_eq!(followed("act scan / if tip double / ask pulse", &[]), ["?"]);
}

#[test]
fn an_otherwise_is_never_taken_for_the_wrong_condition() {
    let found = [(Topic::Tip, "sharp"), (Topic::Flat, "none")];
    let zoom = "see flat / act frame center #there / else / act withdraw";
    assert_eq!(followed(zoom, &found), ["withdraw"]);
    assert!(followed(&format!("if tip sharp / {zoom}"), &found).is_empty());
    assert_eq!(
        followed("if tip sharp / if flat some / act scan / else / act withdraw", &found),
        ["withdraw"]
    );
    let nested =
        "if tip not sharp / act pulse 4 V; scan / if tip sharp / act scan / else / act poke 1 nm";
    assert_eq!(followed(nested, &found), ["?"]);
}

#[test]
fn the_last_two_scans_are_two_however_many_their_run_took() {
    let request = "go to the flatter of the last two";
    let reading = Reading::new(request, None);
    let draft = walk(&reading, &["see", "flattest", "act", "move", "to", "#there"]).0;
    let turn =
        turns::first(Some(&Answer { draft, confidence: 1.0 }), &reading, &prompt(request), 0.7);
    assert_eq!(calls(&turn), ["inspect compare 2"]);
}

#[test]
fn blanks_take_what_their_own_look_found() {
    let answer = "see flattest / act frame center #there; scan / see flat \
                  / act frame size #seen center #there";
    let found = [(Topic::Flattest, "center 8 nm, -3 nm"), (Topic::Flat, "16 nm at 9 nm, 2 nm")];
    let scripts = ["frame center 8 nm, -3 nm; scan", "frame size 16 nm center 9 nm, 2 nm"];
    assert_eq!(followed(answer, &found), scripts);
    assert_eq!(followed(answer, &[(Topic::Flattest, "bias 1 V")]), ["?"]);
}

#[test]
fn a_scan_from_before_a_refused_plan_yields_no_facts() {
    let facts = Facts::from([(Topic::Tip, "double".to_owned())]);
    let observations = vec![
        Observation::new(Verdict::Refused, "No."),
        Observation { facts, ..Observation::new(Verdict::Done, "An old scan.") },
    ];
    assert!(look::facts(&Round { observations, ..Round::default() }).is_empty());
}

#[test]
fn converted_weights_with_a_flipped_bit_are_not_used() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("weights.gguf");
    let write = |weights: &[u8]| {
        std::fs::write(&path, [weights, &crc32fast::hash(b"weights").to_le_bytes()].concat())
    };
    write(b"weights").unwrap();
    assert!(weights::open(&path).is_ok());
    write(b"weightr").unwrap();
    assert!(weights::open(&path).unwrap_err().to_string().contains("damaged"));
}
