//! `find` and `map`.

use super::*;

#[test]
fn runs_are_found_by_their_words_and_measurements_by_their_place() {
    let desk = Desk::new();
    assert_eq!(desk.json(&["find", "anything"]), [Value::Null; 0]);
    let script = "frame size 8 nm pixels 16; scan; move to 2 nm, 3 nm; spectrum -1 V to 1 V";
    desk.json(&["do", script, "--instrument", "sim:max"]);
    desk.json(&["do", "log quiet day"]);

    let found = desk.json(&["find", "-1", "spectrum", "--status", "done", "--measured"]);
    assert_eq!((found.len(), &found[0]["run"], &found[0]["files"]), (1, &json!(1), &json!(2)));
    assert_eq!(desk.run(&["find", "--status", "lost"]).code, 2);
    let map = desk.run(&["map"]).stdout;
    assert!(map.contains("8 nm frame at 0 nm, 0 nm") && map.contains("at 2 nm, 3 nm"), "{map}");
}
