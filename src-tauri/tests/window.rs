//! Drives the real window on a virtual screen, and judges it by what the journal then holds.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "the helpers are test code too")]

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

const TIPWRIGHT: &str = env!("CARGO_BIN_EXE_tipwright");
/// Long enough for a busy machine that must first download the model.
const PATIENCE: Duration = Duration::from_secs(600);
/// Compress keeps its place in the bottom right corner of the 1280 × 720 window.
const COMPRESS_BUTTON: [&str; 2] = ["1225", "704"];

/// Ends with the test, even a failing one.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

struct Desktop {
    app: Process,
    _screen: Process,
    display: String,
    data: tempfile::TempDir,
}

impl Desktop {
    fn open(arguments: &[&str]) -> Self {
        let screen = Command::new("Xvfb")
            .args([
                "-displayfd",
                "1",
                "-screen",
                "0",
                "1280x720x24",
                "-nolisten",
                "tcp",
                "-noreset",
            ])
            .stdout(Stdio::piped())
            .spawn();
        let mut screen = Process(screen.expect("Xvfb is missing: scripts/test installs it"));
        let number = BufReader::new(screen.0.stdout.as_mut().unwrap()).lines().next();
        let display = format!(":{}", number.unwrap().unwrap());

        let data = tempfile::tempdir().unwrap();
        let app = tipwright(data.path())
            .args(arguments)
            .env("DISPLAY", &display)
            .env("GDK_BACKEND", "x11")
            .env("XDG_DATA_HOME", data.path().join("webview"))
            .spawn();
        let mut desktop = Self { app: Process(app.unwrap()), _screen: screen, display, data };
        // It is the page that asks to connect, so this title means that the page is running.
        let window = desktop.until("the window is connected", |desktop| {
            desktop.xdotool(&["search", "--onlyvisible", "--name", "^Tipwright - SIMULATED$"])
        });
        desktop.xdotool(&["windowfocus", "--sync", window.trim()]).unwrap();
        desktop
    }

    fn xdotool(&self, arguments: &[&str]) -> Option<String> {
        let run = Command::new("xdotool").args(arguments).env("DISPLAY", &self.display).output();
        let output = run.expect("xdotool is missing: scripts/test installs it");
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
    }

    /// What the command line says, beside the window.
    fn ask(&self, command: &[&str]) -> Vec<Value> {
        let output = tipwright(self.data.path()).arg("--json").args(command).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let lines = output.stdout.lines();
        lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
    }

    fn until<T>(&mut self, what: &str, mut attempt: impl FnMut(&Self) -> Option<T>) -> T {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(result) = attempt(self) {
                return result;
            }
            assert_eq!(self.app.0.try_wait().unwrap(), None, "the window closed before {what}");
            assert!(Instant::now() < deadline, "gave up waiting until {what}");
            std::thread::sleep(Duration::from_millis(500));
        }
    }

    fn say(&mut self, message: &str) {
        let runs = self.ask(&["runs"]).len();
        // A slow webview misses keys that come before it has taken the focus.
        self.until("the message starts a run", |desktop| {
            desktop.xdotool(&["key", "--delay", "400", "ctrl+l", "ctrl+a", "BackSpace"]);
            desktop.xdotool(&["type", "--delay", "40", message]);
            desktop.xdotool(&["key", "Return"]);
            (0..40).find(|_| {
                std::thread::sleep(Duration::from_millis(500));
                desktop.ask(&["runs"]).len() > runs
            })
        });
    }

    /// Presses `keys` again and again, as what they answer may not be on the screen yet.
    fn press_until_run_ends(&mut self, keys: &str) -> Value {
        self.until("the run ends", |desktop| {
            desktop.xdotool(&["key", keys]);
            desktop.ask(&["runs"]).pop().filter(|run| run["status"] != "running")
        })
    }

    fn interrupt(&mut self) -> std::process::ExitStatus {
        let pid = self.app.0.id().to_string();
        assert!(Command::new("sh").args(["-c", "kill -INT $0", &pid]).status().unwrap().success());
        self.app.0.wait().unwrap()
    }
}

fn tipwright(data: &Path) -> Command {
    let mut command = Command::new(TIPWRIGHT);
    command.arg("--data").arg(data);
    command
}

#[test]
fn a_typed_request_becomes_a_scan_and_compress_shrinks_memory() {
    let mut desktop = Desktop::open(&["--instrument", "sim:max"]);
    desktop.say("Scan a 20 nm frame at -1.2 V and 50 pA");
    let run = desktop.press_until_run_ends("ctrl+Return");
    assert_eq!((&run["mode"], &run["status"]), (&"agent".into(), &"done".into()), "{run}");
    let record = Value::from(desktop.ask(&["runs", "1"])).to_string();
    for fact in ["20 nm", "-1.2 V", "50 pA", ".sxm"] {
        assert!(record.contains(fact), "no {fact} in {record}");
    }

    let before = desktop.ask(&["memory", "stats"]).remove(0);
    assert_eq!(before["archived_entries"], 0);
    let after = desktop.until("memory is compressed", |desktop| {
        let [x, y] = COMPRESS_BUTTON;
        desktop.xdotool(&["mousemove", x, y, "sleep", "0.3", "click", "1"]);
        desktop.ask(&["memory", "stats"]).pop().filter(|stats| stats["archived_entries"] != 0)
    });
    assert!(after["active_tokens"].as_u64() < before["active_tokens"].as_u64(), "{before} {after}");
}

#[test]
fn the_stop_key_and_ctrl_c_each_end_a_run_in_good_order() {
    let mut desktop = Desktop::open(&["--model", "none"]);
    desktop.say("bias 2 V; scan");
    assert_eq!(desktop.press_until_run_ends("F8")["status"], "stopped");

    desktop.say("scan");
    assert!(desktop.interrupt().success());
    assert_eq!(desktop.ask(&["runs"])[1]["status"], "stopped");
}

#[test]
fn the_page_may_load_nothing_from_outside_and_has_none_of_tauris_permissions() {
    let config: Value = serde_json::from_str(include_str!("../tauri.conf.json")).unwrap();
    let security = config["app"]["security"].as_object().unwrap();
    assert_eq!(security.len(), 2, "{security:?}");

    let policy = security["csp"].as_str().unwrap();
    assert!(policy.starts_with("default-src 'none';"));
    // The last two are how Tauri's commands are reached; neither leaves the process.
    let allowed = ["'none'", "'self'", "'wasm-unsafe-eval'", "ipc:", "http://ipc.localhost"];
    for source in policy.split(';').flat_map(|directive| directive.split_whitespace().skip(1)) {
        assert!(allowed.contains(&source), "{source}");
    }
    let [capability] = security["capabilities"].as_array().unwrap().as_slice() else { panic!() };
    assert_eq!(
        (&capability["permissions"], &capability["remote"]),
        (&Value::Array(vec![]), &Value::Null)
    );
    assert!(!Path::new(env!("CARGO_MANIFEST_DIR")).join("capabilities").exists());
}
