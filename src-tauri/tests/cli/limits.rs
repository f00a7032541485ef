//! Input past each stated limit is refused, by a process that has too little memory to take it in.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use crate::{Desk, Done, finish};

const CAP_KB: u32 = 400_000;

impl Desk {
    /// `limits` are commands of the shell.
    pub fn limited(&self, limits: &str, args: &[&str]) -> Done {
        let plain = self.command(args);
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{limits}; exec \"$@\" --yes </dev/null"), "sh"]);
        command.arg(plain.get_program()).args(plain.get_args()).current_dir(&self.0);
        command.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
        // Each thread's stack counts against a cap on memory.
        command.env("TOKIO_WORKER_THREADS", "2").env("RAYON_NUM_THREADS", "2");
        finish(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }
}

fn capped(desk: &Desk, args: &[&str]) -> Done {
    desk.limited(&format!("ulimit -d {CAP_KB}"), args)
}

#[test]
fn what_is_past_a_limit_is_refused_with_that_limit() {
    let desk = Desk::new();
    for huge in ["huge.script", "huge.sxm", "huge.md"] {
        File::create(desk.0.path().join(huge)).unwrap().set_len(4 << 30).unwrap();
    }
    let scan = include_bytes!("release-0.1.0/data/scans/run0001-001-simulated.sxm");
    let (header, _) = scan.split_at(scan.iter().position(|&byte| byte == 0x1a).unwrap() + 2);
    let boastful = String::from_utf8_lossy(header).replace("16", "60000");
    fs::write(desk.0.path().join("boastful.sxm"), boastful).unwrap();

    let long = "read;".repeat(14_000);
    let deep = "with bias 1 V: ".repeat(4000) + "read";
    let endless = "for bias from 0.1 V to 1 V step 1 mV: ".repeat(8) + "read";
    for (args, limit) in [
        (["do", &long], "65536 bytes"),
        (["say", &long], "65536 bytes"),
        (["do", &deep], "8 deep"),
        (["do", &endless], "10000 steps"),
        (["do", "frame pixels 100000; scan"], "pixels"),
        (["do", "spectrum -1 V to 1 V points 4000000000"], "points"),
        (["do", "--file=huge.script"], "1 MB"),
        (["inspect", "huge.sxm"], "512 M"),
        (["inspect", "boastful.sxm"], "512 M"),
        (["import", "huge.md"], "64 M"),
    ] {
        let Done { code, stdout, stderr } = capped(&desk, &args);
        let said = stdout + &stderr;
        assert!((1..=4).contains(&code) && said.contains(limit), "{limit}: {code}: {said:.400}");
    }
    assert_eq!(
        capped(&desk, &["do", "frame pixels 64; read"]).code,
        0,
        "the cap leaves room to work"
    );
}
