//! A data folder of each release must open whole. Its files are never regenerated.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::Desk;

const RELEASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli");

fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).unwrap();
        return;
    }
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        copy(&entry.path(), &to.join(entry.file_name()));
    }
}

/// Later versions may add fields.
fn assert_kept(then: &Value, now: &Value, place: &str) {
    match (then, now) {
        (Value::Object(then), now) => {
            then.iter().for_each(|(key, it)| assert_kept(it, &now[key], &format!("{place}.{key}")));
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            then.iter().zip(now).for_each(|(then, now)| assert_kept(then, now, place));
        }
        _ => assert_eq!(then, now, "{place}"),
    }
}

/// A desk with the folder of that release, once it has given the answers that it gave then.
fn opened(release: &str) -> Desk {
    let (desk, release) = (Desk::new(), Path::new(RELEASES).join(format!("release-{release}")));
    copy(&release.join("data"), &desk.0.path().join("data"));
    let answers = fs::read_to_string(release.join("answers.json")).unwrap();
    for (command, then) in serde_json::from_str::<BTreeMap<String, Value>>(&answers).unwrap() {
        assert_kept(&then, &desk.json(&Vec::from_iter(command.split(' '))).into(), &command);
    }
    assert!(desk.run(&["recall", "etched"]).stdout.contains("sodium hydroxide"));
    assert_eq!(desk.json(&["memory", "stats"])[0]["budget_tokens"], 6000);
    for file in fs::read_dir(release.join("data/scans")).unwrap() {
        desk.json(&["inspect", file.unwrap().path().to_str().unwrap()]);
    }
    assert_eq!(desk.run(&["do", "bias 3 V", "--yes"]).code, 3, "its limit still binds");
    desk
}

#[test]
fn a_folder_of_the_first_release_answers_as_it_did_and_goes_on() {
    let desk = opened("0.1.0");
    assert_eq!(desk.json(&["do", "bias 0.5 V"])[0]["run"], 8);
    assert_eq!(desk.json(&["memory", "undo"])[0]["runs"].as_array().unwrap().len(), 5);
}

#[test]
fn a_folder_of_the_second_release_answers_as_it_did_and_goes_on() {
    let desk = opened("0.2.0");
    assert_eq!(desk.json(&["permit"])[0]["permission"], Value::Null, "it stays revoked");
    assert_eq!(desk.json(&["start", "-p", "points", "--set", "bias=1 V"])[0]["run"], 11);
    assert_eq!(desk.json(&["memory", "undo"])[0]["runs"].as_array().unwrap().len(), 8);
    desk.json(&["report", "8", "-o", "report.html"]);
    let report = fs::read_to_string(desk.0.path().join("report.html")).unwrap();
    assert!(report.contains("run0008-002-simulated.dat"));
    assert_eq!(desk.json(&["memory", "sleep", "--undo"])[0]["state"], "current");
}

#[test]
fn a_folder_of_the_third_release_answers_as_it_did_and_goes_on() {
    assert_eq!(opened("0.3.0").json(&["do", "bias 0.5 V"])[0]["run"], 12);
}

#[test]
fn a_folder_of_the_fourth_release_answers_as_it_did_and_goes_on() {
    assert_eq!(opened("0.4.0").json(&["do", "bias 0.5 V"])[0]["run"], 12);
}

#[test]
fn a_folder_of_the_fifth_release_answers_as_it_did_and_goes_on() {
    assert_eq!(opened("0.5.0").json(&["do", "bias 0.5 V"])[0]["run"], 12);
}
