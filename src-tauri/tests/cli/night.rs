//! Procedures, the permission, alerts and the report on the command line.

use crate::Desk;

#[test]
fn a_procedure_is_saved_rehearsed_run_and_reported() {
    let desk = Desk::new();
    let quickly = |args: &[&str]| desk.json(&[args, &["--instrument", "sim:max"]].concat());
    quickly(&["do", "bias -1.2 V; frame pixels 16; scan"]);
    let saved = desk.json(&["procedures", "save", "look", "--run", "1", "--param", "bias=-1.2 V"]);
    assert_eq!(saved[0]["script"], "bias $bias; frame pixels 16; scan");

    let work = ["--procedure", "look", "--set", "bias=2 V"];
    assert_eq!(quickly(&[&["rehearse"], &work[..]].concat())[0]["status"], "done");
    assert_eq!(quickly(&[&["start"], &work[..]].concat())[0]["run"], 2);
    desk.json(&["report", "2", "--output", "page.html"]);
    let page = std::fs::read_to_string(desk.0.path().join("page.html")).unwrap();
    assert!(page.contains("scan at 2 V"));
    assert_eq!(desk.run(&["start", "--procedure", "other"]).code, 2);
}

#[test]
fn the_permission_and_the_webhook_are_set_shown_and_taken_back() {
    let desk = Desk::new();
    let terms = ["--lasts", "2 h", "--bias", "-1 V to 1 V", "--setpoint", "1 nA", "--area", "1 um"];
    desk.json(&[&["permit"], &terms[..]].concat());
    assert!(desk.run(&["permit"]).stdout.contains("bias: -1 V to 1 V"));
    assert_eq!(desk.run(&["start", "bias 2 V", "--unattended"]).code, 3);
    assert!(desk.json(&["permit", "--revoke"])[0]["permission"].is_null());

    assert_eq!(desk.feed(&["alerts", "webhook"], "not an address\n").code, 2);
    let set = desk.feed(&["alerts", "webhook"], "https://example.invalid/s3cret\n");
    assert!(set.code == 0 && !(set.stdout + &set.stderr).contains("s3cret"));
    assert_eq!(desk.json(&["alerts", "webhook", "--off"])[0]["webhook"], false);
}
