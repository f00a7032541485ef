//! A full disk and a damaged journal each give a message, and cost nothing that was acknowledged.

use std::fs;

use crate::Desk;

impl Desk {
    fn journal(&self, suffix: &str) -> std::path::PathBuf {
        self.0.path().join(format!("data/journal.db{suffix}"))
    }
}

#[test]
fn once_a_command_has_ended_the_journal_holds_everything_by_itself() {
    let desk = Desk::new();
    desk.json(&["rules", "add", "forbid poke"]);
    for beside in ["-wal", "-shm"] {
        let _ = fs::remove_file(desk.journal(beside));
    }
    assert_eq!(desk.json(&["rules"])[0]["rule"], "forbid poke");
}

#[test]
fn a_log_that_was_damaged_after_a_kill_is_not_written_over() {
    let desk = Desk::new();
    let mut child = desk.start_waiting();
    child.kill().unwrap();
    child.wait().unwrap();
    let sound = fs::read(desk.journal("-wal")).unwrap();
    let mut damaged = sound.clone();
    damaged[sound.len() / 2] ^= 1;
    fs::write(desk.journal("-wal"), &damaged).unwrap();
    for args in [&["runs"][..], &["do", "read"], &["backup", "copy"], &[]] {
        let done = crate::finish(
            desk.command(args).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").spawn().unwrap(),
        );
        assert!(done.code == 1 && done.stderr.contains("is damaged"), "{args:?}: {}", done.stderr);
    }
    assert!(fs::read(desk.journal("-wal")).unwrap() == damaged);

    fs::write(desk.journal("-wal"), sound).unwrap();
    assert_eq!(desk.json(&["runs"])[0]["status"], "interrupted");
}

/// A limit on the size of files stands in for the disk, which a test cannot fill.
#[test]
fn what_does_not_fit_on_the_disk_leaves_no_part_behind() {
    let desk = Desk::new();
    desk.json(&["do", "frame pixels 64; scan; log the tip looks double"]);
    let files = |folder| fs::read_dir(desk.0.path().join(folder)).map_or(0, Iterator::count);
    let notes: String = (0..3000).map(|number| format!("Refill {number} went well.\n\n")).collect();
    fs::write(desk.0.path().join("2026-05-07.md"), notes).unwrap();

    // The shell counts blocks of 512 bytes or of 1,024.
    let cramped = |blocks, args: &[&str]| {
        let done = desk.limited(&format!("trap '' XFSZ; ulimit -f {blocks}"), args);
        assert_ne!(done.code, 0, "{args:?}");
        done.stdout + &done.stderr
    };
    let said = cramped(800, &["do", "frame pixels 256; scan"]);
    assert!(said.contains("could not be saved") && files("data/scans") == 1, "{said}");
    let before = (files("."), desk.json(&["memory", "stats"]));
    for args in [["import", "2026-05-07.md"], ["backup", "copy"]] {
        let said = cramped(100, &args);
        assert!(said.contains("disk"), "{said}");
    }
    assert_eq!((files("."), desk.json(&["memory", "stats"])), before);
    assert_eq!(desk.json(&["import", "2026-05-07.md"])[0]["added"], 3000);
}
