use api::{Event, Request, RuleState, RunId};
use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use scenarios::{Move, get};

use crate::window::Window;

#[test]
fn a_plan_shows_what_a_rule_inserted_and_runs_once_approved() {
    let mut window = Window::after(Default::default(), async |rig| {
        rig.rule("wrap bias with setpoint 10 pA").await;
        rig
    });
    window.say("bias 2 V");
    window.see("rule 1: wrap bias with setpoint 10 pA");
    assert_eq!(window.rig.written(), [""; 0]);
    window.click("Approve");
    window.see("done");
    assert_eq!(window.rig.written(), ["setpoint 10 pA", "bias 2 V", "setpoint 100 pA"]);

    window.see("Now 2 V");
    assert!(!window.shows("bias 2 V: confirmed"), "the reply repeats the folded writes");
    window.click("Confirmed");
    window.see("bias 2 V: confirmed");
}

#[test]
fn markdown_is_set_as_it_streams_and_nothing_in_it_is_fetched_or_hidden() {
    let mut window = Window::open();
    window.rig.model.will(&[Move::Stall]);
    window.say("How is the tip?");
    window.see("Thinking");
    for text in ["It is **sha", "rp**.\n\n- one\n- tw"] {
        window.hear(Event::Delta { run: RunId(1), text: text.into() });
    }
    window.see("It is sharp.");
    window.see("tw");
    window.press(Modifiers::NONE, Key::F8);
    window.see("stopped");

    let reply = "# Tip\n![plot](picture.png) [notes](notes.html) <b>raw</b>\n\n\
                 | a | b |\n|---|---|\n| 1 V | `scan` |\n\n> quoted\n\n```\nbias *= 2\n```";
    window.rig.model.will(&[Move::Reply(reply)]);
    window.say("And now?");
    window.see("[image: plot] notes (notes.html) <b>raw</b>");
    for whole in ["Tip", "1 V", "quoted", "bias *= 2"] {
        assert!(window.texts().contains(&whole.to_owned()), "{whole}");
    }
    window.see("done");
    window.find("Copy the reply").unwrap().click_accesskit();
    window.harness.step();
    let copied = egui::OutputCommand::CopyText(reply.into());
    assert_eq!(window.harness.output().platform_output.commands, [copied]);
}

#[test]
fn a_proposed_rule_is_confirmed_edited_or_dismissed() {
    let mut window = Window::open();
    let has_ended = |run: u32| move |window: &Window| window.shows(&format!("Run {run}"));
    window.say("forbid poke");
    window.click("Confirm");
    window.until("confirmed", has_ended(1));
    window.say("forbid pulse");
    window.click("Dismiss");
    window.until("dismissed", has_ended(2));

    window.say("limit |bias| <= 2 V");
    window.click("Edit");
    (0..3).for_each(|_| window.press(Modifiers::NONE, Key::Backspace));
    window.write("3 nm");
    window.see("wrong unit");
    window.click("Confirm");
    assert!(window.shows("Keep this as a rule?"));
    window.click("limit |bias| <= 3 nm");
    window.press(Modifiers::COMMAND, Key::A);
    window.write("limit |bias| <= 3 V");
    window.click("Confirm");
    window.until("edited", has_ended(3));

    let rules = get!(Rules, window.ask(Request::Rules)).rules;
    let edited = &rules[1].record;
    assert_eq!((edited.words.as_str(), edited.run), ("limit |bias| <= 2 V", Some(RunId(3))));
    assert_eq!(window.rig.journal.runs(None, 9).unwrap()[2].status, api::Status::Done);
    let rules: Vec<_> = rules.iter().map(|it| (it.record.rule.as_str(), it.record.state)).collect();
    assert_eq!(rules, ["forbid poke", "limit |bias| <= 3 V"].map(|it| (it, RuleState::Pinned)));
}

#[test]
fn the_field_completes_scripts_points_at_mistakes_and_recalls_messages() {
    let mut window = Window::open();
    window.run("log first");
    window.run("log second");
    let field = |window: &Window| {
        let mut nodes = window.harness.query_all_by(|_| true);
        nodes.find(egui_kittest::Node::is_focused).unwrap().value().unwrap()
    };
    for (key, message) in [
        (Key::ArrowUp, "log second"),
        (Key::ArrowUp, "log first"),
        (Key::ArrowDown, "log second"),
        (Key::ArrowDown, ""),
    ] {
        window.press(Modifiers::NONE, key);
        assert_eq!(field(&window), message);
    }
    window.write("setp");
    window.press(Modifiers::NONE, Key::Tab);
    window.see("a value in A");
    window.write("2 V");
    window.see("wrong unit");
    window.press(Modifiers::NONE, Key::ArrowUp);
    assert_eq!(field(&window), "setpoint 2 V");

    window.press(Modifiers::COMMAND, Key::A);
    window.write("scan the terrace, Å by Å");
    assert!(!window.shows("expected"), "plain words are no mistake");
}

#[test]
fn the_script_panel_tries_a_script_without_writing() {
    let mut window = Window::open();
    window.go_to("Script");
    window.harness.ctx.memory_mut(|memory| memory.request_focus(egui::Id::unique("script")));
    window.frames(1);
    window.write("bias 2 V; scna");
    window.see("expected");
    window.press(Modifiers::COMMAND, Key::A);
    window.write("bias 2 V; scan");
    window.click("Dry run");
    window.see("The gate allows this plan");
    assert_eq!(window.rig.written(), [""; 0]);
}

#[test]
fn a_message_during_a_run_follows_it_or_comes_back_to_the_field() {
    for (answer, runs) in [("Approve", 2), ("Decline", 1)] {
        let mut window = Window::open();
        window.say("bias 2 V");
        window.see("Waiting for your answer");
        window.say("setpoint 50 pA");
        window.see("setpoint 50 pA");
        window.click(answer);
        window.see(if runs == 2 { "Run 1" } else { "Send it again" });
        window.until("settled", |window| window.rig.journal.runs(None, 9).unwrap().len() == runs);
    }
}
