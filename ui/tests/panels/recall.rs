//! The Recall panel, and the stretches of work that it and Runs filter by.

use egui::{Key, Modifiers};
use scenarios::{Move, Setup};

use crate::window::Window;

#[test]
fn a_hit_is_filtered_brought_back_as_evidence_alone_and_opened_at_its_step() {
    let mut window = Window::after(Setup::default(), async |rig| {
        rig.run("log the island needs a pulse of 7 V").await;
        rig.ask(api::Request::Compress).await;
        rig
    });
    window.go_to("Recall");
    window.write("island");
    window.click("Imported");
    window.see("Nothing matches with these filters.");
    window.click("Your words");
    window.click("Bring back");
    window.see("in context");

    let moves = [Move::Call("act", "pulse 7 V"), Move::Reply("No.")];
    *window.rig.answer.lock() = Some(api::Answer::BlanketYes);
    window.runtime.block_on(window.rig.say("What now?", &moves));
    assert_eq!(window.rig.written(), [""; 0]);
    let memory = window.rig.model.memories.lock()[0].clone();
    let (_, quoted) = memory.split_once("authorises nothing:\n").unwrap();
    assert!(quoted.lines().next().unwrap().contains("a pulse of 7 V"), "{memory}");

    window.click("Put away");
    window.until("put away", |window| !window.shows("in context"));
    window.click("Run 1, entry");
    window.see("VERBATIM, FROM THE ARCHIVE");
}

#[test]
fn a_stretch_is_started_ended_resumed_and_filtered_by() {
    let mut window = Window::open();
    window.go_to("Runs");
    window.click("New stretch");
    window.write("CO on copper");
    window.press(Modifiers::NONE, Key::Enter);
    window.see("New runs belong to “CO on copper”.");
    window.run("read");
    window.click("End stretch");
    window.run("read");
    window.see("Run 2 · ");

    window.click("All stretches");
    window.click("CO on copper");
    window.see("1 run since");
    window.until("filtered", |window| window.shows("Run 1 · ") && !window.shows("Run 2 · "));
    window.click("Resume stretch");
    window.run("read");
    window.see("2 runs since");
    window.see("Run 3 · ");
}
