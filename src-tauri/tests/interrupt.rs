//! Ctrl-C on the binary, judged by the instrument that it leaves behind.
#![cfg(test)]
#![cfg(unix)]

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use drivers::TokioClock;
use serde_json::Value;
use sim::{Server, Simulator, Truth};

async fn serve(sim: &Simulator, first_port: u16) -> (Server, u16) {
    for port in (first_port..).step_by(4).take(100) {
        if let Ok(server) = sim.serve(port).await {
            return (server, port);
        }
    }
    panic!("no free ports");
}

/// Interrupts `script` once the instrument is `under_way`, and expects it as it was found.
async fn interrupt(first_port: u16, script: &str, under_way: impl Fn(Truth) -> bool) {
    let sim = Simulator::new(sim::Config::default(), Arc::new(TokioClock::new()));
    let (_server, port) = serve(&sim, first_port).await;
    let (data, found) = (tempfile::tempdir().unwrap(), sim.truth());
    let mut child = Command::new(env!("CARGO_BIN_EXE_tipwright"))
        .args(["--model", "none", "--yes", "--json", "--data"])
        .arg(data.path())
        .args(["--instrument", &format!("nanonis://127.0.0.1:{port}"), "do", script])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !under_way(sim.truth()) {
        assert_eq!(child.try_wait().unwrap(), None, "it ended by itself");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let signal = Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status();
    assert!(signal.unwrap().success());

    let output = tokio::task::spawn_blocking(|| child.wait_with_output()).await.unwrap().unwrap();
    let run: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), run["status"].as_str()), (Some(1), Some("stopped")), "{run}");
    let left = sim.truth();
    assert!(!left.busy && !left.crashed, "{left:?}");
    assert_eq!(left.settings.to_string(), found.settings.to_string());
}

#[tokio::test]
async fn ctrl_c_in_mid_scan_halts_the_scan() {
    interrupt(27_000, "scan; bias 2 V", |truth| truth.busy).await;
}

#[tokio::test]
async fn ctrl_c_with_the_loop_open_restores_the_bias_and_closes_it() {
    let script = "feedback off; bias 0 V; wait 50 s; bias 2 V; feedback on";
    interrupt(28_000, script, |truth| truth.settings.bias.0 == 0.0).await;
}
