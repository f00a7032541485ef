//! `tipwright inspect`, which works on a file alone.
#![cfg(test)]

use std::fs;
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

const SWEEP: &str = "Experiment\tbias spectroscopy\r\nBias>Bias (V)\t-500E-3\r\n\r\n[DATA]\r\n\
    Bias calc (V)\tCurrent (A)\r\n-1\t-2E-9\r\n0\t0\r\n1\t2E-9\r\n";

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.dat"), SWEEP).unwrap();
    folder
}

fn inspect(folder: &TempDir, args: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tipwright"));
    command.current_dir(folder).args(["--data", "data", "inspect"]).args(args).output().unwrap()
}

#[test]
fn a_file_is_described_and_nothing_is_created() {
    let folder = folder();
    let found: Value =
        serde_json::from_slice(&inspect(&folder, &["a.dat", "--json"]).stdout).unwrap();
    assert_eq!(found["size"], json!({ "kind": "sweep", "points": 3 }));
    assert_eq!((&found["bias"], &found["setpoint"]), (&json!(-0.5), &Value::Null));
    assert_eq!(found["channels"][1]["name"], "Current");
    let text = String::from_utf8(inspect(&folder, &["a.dat"]).stdout).unwrap();
    assert!(text.contains("bias -500 mV") && text.contains("2 nS to 2 nS"), "{text}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn an_export_never_overwrites() {
    let folder = folder();
    let out = folder.path().join("out.CSV");
    assert!(inspect(&folder, &["a.dat", "--export", "out.CSV"]).status.success());
    assert_eq!(fs::read_to_string(&out).unwrap().lines().count(), 4);
    fs::write(&out, "mine").unwrap();
    assert_eq!(inspect(&folder, &["a.dat", "--export", "out.CSV"]).status.code(), Some(2));
    assert_eq!(fs::read_to_string(&out).unwrap(), "mine");
}

#[test]
fn a_mistake_is_named_and_leaves_no_file() {
    let folder = folder();
    for (args, cause) in [
        (&["b.dat"][..], "Cannot read b.dat"),
        (&["a.dat", "--region", "top"], "a sweep has no regions"),
        (&["a.dat", "--channel", "Z"], "only Bias calc, Current"),
        (&["a.dat", "--export", "out.png"], "exports as .csv"),
        (&["a.dat", "--export", "out.xlsx"], ".gsf, .png or .csv"),
    ] {
        let done = inspect(&folder, args);
        assert_eq!((done.status.code(), done.stdout.len()), (Some(2), 0), "{args:?}");
        assert!(String::from_utf8_lossy(&done.stderr).contains(cause), "{done:?}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}
