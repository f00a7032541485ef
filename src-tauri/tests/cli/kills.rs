//! Kills the binary at random moments. Whatever it had acknowledged must be there afterwards.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::process::Command;
use std::time::{Duration, Instant};

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use crate::{Desk, Done, finish};

const KILLS: usize = 200;
/// A sleep takes seconds, and any other work milliseconds.
const KILLS_IN_SLEEP: usize = 8;
const MESSAGES: usize = 4;
const NOTES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Work {
    Running,
    Teaching,
    Compressing,
    Sleeping,
    Importing,
}

struct Trial {
    desk: Desk,
    random: Pcg64,
    /// How long each kind of work last took when it was left to finish.
    lasts: HashMap<Work, Duration>,
    kills: HashMap<Work, usize>,
    entries: Vec<String>,
    rules: Vec<String>,
}

impl Trial {
    fn attempt(&mut self, work: Work, args: &[&str], stdin: &str) -> Done {
        let started = Instant::now();
        let mut command = self.desk.command(args);
        if work == Work::Sleeping {
            with_real_models(&mut command);
        }
        let mut child = command.args(["--json", "--yes"]).spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        // Some are spared, so that there is always something to lose.
        let moment = self.lasts.get(&work).filter(|_| self.random.random_bool(0.8));
        let Some(moment) = moment.map(|it| it.mul_f64(self.random.random_range(0.2..1.0))) else {
            let done = finish(child);
            assert_eq!(done.code, 0, "{work:?}: {}", done.stderr);
            self.lasts.insert(work, started.elapsed());
            return done;
        };
        std::thread::sleep(moment);
        child.kill().unwrap();
        let done = finish(child);
        *self.kills.entry(work).or_default() += usize::from(done.code != 0);
        assert!(done.code == 0 || !done.stderr.contains("damaged"), "{work:?}: {}", done.stderr);
        done
    }

    fn round(&mut self, round: usize) {
        // Until then, an interrupted run makes the next one wait for the operator.
        self.desk.json(&["recover", "--dismiss"]);
        let marks = |kind, count| (0..count).map(move |n| format!("{kind}-{round}-{n}."));
        let script = |mark| format!("with setpoint 20 pA: log {mark}\n");
        let messages: String = marks("said", MESSAGES).map(script).collect();
        let answered = self.attempt(Work::Running, &["say", "-"], &messages).lines().len();
        self.entries.extend(marks("said", answered));

        let rule = format!("note keep {round} in mind");
        if !self.attempt(Work::Teaching, &["rules", "add", &rule], "").stdout.is_empty() {
            self.rules.push(rule);
        }

        let notes: String = marks("noted", NOTES).map(|mark| format!("Entry {mark}\n\n")).collect();
        fs::write(self.desk.0.path().join("2026-05-07.md"), notes).unwrap();
        if !self.attempt(Work::Importing, &["import", "2026-05-07.md"], "").stdout.is_empty() {
            self.entries.extend(marks("noted", NOTES));
        }

        self.attempt(Work::Compressing, &["memory", "compress"], "");
        if self.kills.get(&Work::Sleeping).is_none_or(|&kills| kills < KILLS_IN_SLEEP) {
            self.attempt(Work::Sleeping, &["memory", "sleep"], "");
        }
    }
}

fn with_real_models(command: &mut Command) {
    for name in ["HF_HOME", "HF_ENDPOINT"] {
        match std::env::var_os(name) {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

#[test]
fn two_hundred_kills_lose_no_acknowledged_entry_or_rule() {
    let mut trial = Trial {
        desk: Desk::new(),
        random: Pcg64::seed_from_u64(1),
        lasts: HashMap::new(),
        kills: HashMap::new(),
        entries: Vec::new(),
        rules: Vec::new(),
    };
    let mut rounds = 0..400;
    while trial.kills.values().sum::<usize>() < KILLS {
        trial.round(rounds.next().expect("most kills come before the work is done"));
    }

    let Trial { desk, entries, rules, kills, .. } = trial;
    assert_eq!(kills.values().filter(|&&kills| kills > 0).count(), 5, "{kills:?}");
    desk.json(&["memory", "compress"]);
    desk.json(&["export", "all.jsonl"]);
    let record = fs::read_to_string(desk.0.path().join("all.jsonl")).unwrap();
    let lost = Vec::from_iter(entries.iter().filter(|entry| !record.contains(*entry)));
    assert_eq!(lost, [""; 0]);
    let pinned = desk.json(&["rules"]);
    assert!(rules.iter().all(|rule| pinned.iter().any(|it| it["rule"] == **rule)), "{pinned:?}");
    let runs = desk.json(&["runs"]);
    assert!(
        runs.iter().all(|run| ["done", "interrupted"].map(Some).contains(&run["status"].as_str()))
    );
    assert!(runs.iter().any(|run| run["status"] == "interrupted"));
}
