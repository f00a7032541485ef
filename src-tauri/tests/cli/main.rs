//! The binary as a script meets it: arguments in; JSON lines and exit codes out.
#![cfg(test)]

#[cfg(target_os = "linux")]
mod damage;
mod gallery;
mod kills;
#[cfg(target_os = "linux")]
mod limits;
mod night;
mod providers;
mod setup;
mod upgrade;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const WRAP: &str = "wrap bias with setpoint 10 pA when setpoint > 10 pA";

/// In place of the exit code that a signal leaves out.
const KILLED: i32 = -1;

struct Desk(TempDir);

struct Done {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tipwright"));
        command.current_dir(&self.0).args(["--data", "data", "--model", "none"]).args(args);
        // No cached models, and no address to fetch them from.
        command.env("HF_HOME", self.0.path().join("models")).env("HF_ENDPOINT", "nowhere");
        // No notification reaches the desktop of whoever runs the tests.
        let no_bus = format!("unix:path={}", self.0.path().join("no-bus").display());
        command.env("DBUS_SESSION_BUS_ADDRESS", &no_bus).env("DBUS_SYSTEM_BUS_ADDRESS", no_bus);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, args: &[&str]) -> Done {
        self.feed(args, "")
    }

    fn feed(&self, args: &[&str], stdin: &str) -> Done {
        let mut child = self.command(args).spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        finish(child)
    }

    /// The lines of a command that must succeed.
    fn json(&self, args: &[&str]) -> Vec<Value> {
        let done = self.run(&[args, &["--json", "--yes"]].concat());
        assert_eq!(done.code, 0, "{args:?}: {}", done.stderr);
        done.lines()
    }

    /// Returns once the run is in the middle of a long wait.
    fn start_waiting(&self) -> Child {
        let script = "with setpoint 20 pA: wait 600 s";
        let mut child = self.command(&["do", script, "--yes", "--json"]).spawn().unwrap();
        let mut progress = BufReader::new(child.stderr.as_mut().unwrap()).lines();
        assert!(progress.any(|line| line.unwrap().contains("wait 600 s")));
        child
    }
}

impl Done {
    fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

fn finish(child: Child) -> Done {
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Done { code: output.status.code().unwrap_or(KILLED), stdout, stderr }
}

#[test]
fn a_rule_a_run_and_its_compression_outlive_each_process() {
    let desk = Desk::new();
    desk.json(&["rules", "add", WRAP]);
    let run = &desk.json(&["do", "bias 0.5 V; log tip looks double"])[0];
    assert_eq!(
        (&run["run"], &run["status"], &run["simulated"]),
        (&json!(1), &json!("done"), &json!(true))
    );
    assert_eq!(desk.json(&["memory", "compress"])[0]["runs"], json!([1]));
    assert_eq!(desk.json(&["memory", "stats"])[0]["active_entries"], 1);

    let rule = &desk.json(&["rules"])[0];
    assert_eq!((&rule["id"], &rule["rule"], &rule["acted"]), (&json!(1), &json!(WRAP), &json!(1)));
    let context = desk.run(&["memory", "context"]).stdout;
    assert!(context.contains(WRAP) && context.contains("tip looks double"), "{context}");
    let answers = desk.feed(&["recall", "-", "-k", "1", "--json"], "doubled tip?\n\n").lines();
    assert_eq!(answers[0]["hits"][0]["text"], "tip looks double");
    assert_eq!(answers[1], json!({ "hits": [], "notes": [] }));
    assert_eq!(fs::read_dir(desk.0.path().join("data/logs")).unwrap().count(), 1);
}

#[test]
fn without_the_models_an_import_is_found_by_its_words_and_recall_says_so() {
    let desk = Desk::new();
    fs::write(desk.0.path().join("2023-05-07.md"), "Refilled the cryostat.").unwrap();
    assert_eq!(desk.json(&["import", "2023-05-07.md"])[0]["added"], 1);
    assert_eq!(desk.run(&["import", "missing.md"]).code, 2);
    assert_eq!(desk.run(&["import", "missing.md", "2023-05-07.md"]).code, 1);
    let mut writer = desk.start_waiting();
    let found = desk.run(&["recall", "cryostat"]).stdout;
    assert!(found.starts_with("Searched by words alone") && found.contains("Refilled"), "{found}");
    desk.json(&["backup", "copy"]);
    desk.json(&["export", "all.md"]);
    writer.kill().unwrap();
    writer.wait().unwrap();
    assert!(desk.0.path().join("copy/journal.db").exists());
    assert!(fs::read_to_string(desk.0.path().join("all.md")).unwrap().contains("Refilled"));
}

#[test]
fn commands_that_need_no_model_reach_for_none() {
    let desk = Desk::new();
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    hub.set_nonblocking(true).unwrap();
    for line in [
        &["rules", "add", WRAP][..],
        &["say", "limit |bias| <= 2 V"],
        &["say", "bias 0.5 V; log tip looks double"],
        &["memory", "compress"],
        &["memory", "context", "how is the tip?"],
        &["memory", "stats"],
        &["runs", "2"],
        &["find", "double"],
        &["report"],
        &["export", "all.md"],
        &["backup", "copy"],
    ] {
        let mut command = desk.command(&[line, &["--yes", "--model", "local"]].concat());
        command.env("HF_ENDPOINT", format!("http://{}", hub.local_addr().unwrap()));
        let done = finish(command.env("HF_HUB_DOWNLOAD_TIMEOUT", "1").spawn().unwrap());
        assert!(done.code == 0 && hub.accept().is_err(), "{line:?}: {}", done.stderr);
    }
}

#[test]
fn the_exit_code_says_how_it_ended() {
    let desk = Desk::new();
    desk.json(&["rules", "add", "limit |bias| <= 2 V"]);
    desk.json(&["rules", "add", "require approval before poke"]);
    for (args, code) in [
        (&["do", "bias 1.5 V", "--yes"][..], 0),
        (&["do", "bias 3 V", "--yes"], 3),
        (&["do", "bias 3 V", "--dry-run"], 3),
        (&["do", "bias 1.5 V"], 4),
        (&["do", "bias 3 V", "--suspend", "1"], 4),
        (&["do", "bias 3 V", "--suspend", "1", "--yes"], 0),
        (&["do", "poke 100 pm", "--yes"], 4),
        (&["do", "bias 3", "--yes"], 4),
        (&["do", "-1 V of bias", "--yes"], 2),
        (&["do"], 2),
        (&["runs", "99"], 2),
    ] {
        let done = desk.run(args);
        assert_eq!(done.code, code, "{args:?}: {}{}", done.stdout, done.stderr);
    }
}

#[test]
fn looking_and_bad_files_create_nothing() {
    let desk = Desk::new();
    assert_eq!(desk.json(&["runs"]), [Value::Null; 0]);
    let plan = desk.run(&["do", "--dry-run", "bias 0.5 V"]).stdout;
    assert!(plan.contains("simulator") && plan.contains("1. bias 500 mV"), "{plan}");
    fs::write(desk.0.path().join("large"), "read\n".repeat(300_000)).unwrap();
    fs::write(desk.0.path().join("binary"), b"\xff\xfe").unwrap();
    for (file, cause) in [("large", "larger than 1 MB"), ("binary", "UTF-8"), ("absent", "absent")]
    {
        let done = desk.run(&["do", "-f", file]);
        assert!(done.code == 2 && done.stderr.contains(cause), "{}", done.stderr);
    }
    assert!(!desk.0.path().join("data").exists());
    let unattended = desk.run(&["do", "bias 0.5 V"]).stderr;
    assert!(unattended.contains(&plan), "{unattended}");
}

#[test]
fn rules_travel_in_a_file_that_is_never_overwritten() {
    let (ours, theirs) = (Desk::new(), Desk::new());
    let file = ours.0.path().join("lab.rules");
    let file = file.to_str().unwrap();
    ours.json(&["rules", "add", "forbid poke", "--scope", "tip"]);
    ours.json(&["rules", "export", file]);
    assert_eq!(theirs.run(&["rules", "export", file]).code, 2);
    let rule = &theirs.json(&["rules", "import", file])[0];
    assert_eq!((&rule["rule"], &rule["scope"]), (&json!("forbid poke"), &json!("tip")));
}

#[test]
fn each_piped_message_is_one_run_and_one_line() {
    let done = Desk::new().feed(&["say", "-", "--json", "--yes"], "read\r\n\nbias 99 V\nread");
    let statuses: Vec<_> = done.lines().iter().map(|run| run["status"].clone()).collect();
    assert_eq!((done.code, json!(statuses)), (3, json!(["done", "refused", "done"])));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let desk = Desk::new();
    let done = finish(desk.command(&["rules"]).stdout(writer).spawn().unwrap());
    assert_eq!((done.code, done.stderr.as_str()), (0, ""));
}

#[test]
fn a_killed_run_is_on_record_and_its_temporary_value_is_named() {
    let desk = Desk::new();
    let mut child = desk.start_waiting();
    let (second_writer, beside) = (desk.run(&["do", "read"]), desk.json(&["runs"]));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(second_writer.code == 1 && second_writer.stderr.contains("already writing"));
    assert_eq!(beside[0]["status"], "running");

    let after = desk.run(&["runs", "--json"]);
    assert_eq!(after.lines()[0]["status"], "interrupted");
    assert!(after.stderr.contains("setpoint 100 pA"), "{}", after.stderr);
    desk.json(&["recover", "--dismiss"]);
    assert_eq!(desk.run(&["runs"]).stderr, "");
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_the_run_and_reports_it() {
    let desk = Desk::new();
    let child = desk.start_waiting();
    let signal = Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status();
    assert!(signal.unwrap().success());
    let done = finish(child);
    assert_eq!((done.code, &done.lines()[0]["status"]), (1, &json!("stopped")));
}
