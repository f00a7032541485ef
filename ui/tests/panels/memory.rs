//! The Memory panel.

use api::{Body, MemoId, MemoKind, MemoState, Origin, Turn};
use journal::{Journal, NewMemo, Revision};
use scenarios::Setup;

use crate::window::Window;

#[test]
fn a_compression_is_previewed_made_marked_after_a_restart_and_undone() {
    let setup = Setup { on_disk: true, ..Setup::default() };
    let mut window = Window::after(setup, async |rig| {
        rig.run("bias 0.5 V; log the terrace is clean").await;
        rig.ask(api::Request::Compress).await;
        rig.run("bias 0.7 V; setpoint 20 pA").await;
        rig.restart().await
    });
    window.go_to("Memory");
    window.see("1 compression");
    window.see("Preview: 1 run to compress");
    window.see("Run 2 (agent, done, simulated)");
    assert_eq!(window.rig.journal.counts().unwrap().compressed_runs, 1);

    window.click("Compress now");
    window.see("Compressed 1 run");
    for bar in ["Before", "After", " tokens, active entries: "] {
        window.see(bar);
    }
    window.see("2 compressions");
    window.click("Undo compression");
    window.see("Restored 1 run");
    window.see("1 undone");

    window.click("What the model sees");
    let context = scenarios::get!(Text, window.ask(api::Request::Context));
    window.see(context.trim_end());
}

#[test]
fn the_gauge_follows_a_run_as_it_goes() {
    let mut window = Window::open();
    let gauge = |window: &Window| window.texts().into_iter().find(|it| it.ends_with(" tokens"));
    window.see(" tokens");
    let before = gauge(&window);
    window.say("log the terrace is clean; wait 10 min");
    window.until("moved the gauge", |window| gauge(window) != before);
    let journal = &window.rig.journal;
    assert_eq!(journal.runs(None, 1).unwrap()[0].status, api::Status::Running);
    assert_eq!(journal.memory_sizes(10).unwrap().len(), 1, "the trend is flooded");
}

/// What a sleep leaves in each stage, without its models.
fn fill_stages(journal: &Journal) {
    let texts =
        ["The flux is 30 nA.", "The flux is 35 nA.", "Well the tip is tungsten.", "Um it is cold."];
    let turns = texts.map(|text| {
        let entry = journal.append(None, Body::Log { text: text.into() }).unwrap();
        Turn { entry, dropped: std::iter::once(0..2).collect(), tokens: 5, topic: None }
    });
    journal.add_turns(&turns).unwrap();
    journal.group_turns(&[("flux".into(), &turns[..2]), ("tip".into(), &turns[2..3])]).unwrap();
    let memo = |Turn { entry, .. }: &Turn| {
        let (words, speaker) = (entry.body.to_string(), String::new());
        let origin = Origin {
            entry: entry.id,
            reply: None,
            run: None,
            at: entry.at,
            speaker,
            simulated: false,
        };
        let memo = NewMemo {
            topic: 1,
            origin,
            kind: MemoKind::Fact,
            summary: words.clone(),
            words,
            tries: 0,
        };
        (memo, vec![1.0])
    };
    journal.add_memos(&turns[..2], &turns[..2].iter().map(memo).collect::<Vec<_>>()).unwrap();
    let revision = Revision { memo: MemoId(1), state: MemoState::Superseded, successor: MemoId(2) };
    journal.revise_memos(1, &[], &[revision]).unwrap();
}

#[test]
fn the_stages_show_topics_and_what_superseded_what_and_a_memo_is_put_right() {
    let mut window = Window::after(Setup::default(), async |rig| {
        fill_stages(&rig.journal);
        rig
    });
    window.go_to("Memory");
    window.click("Long-term");
    window.see("Replaced by memo 2: The flux is 35 nA.");
    window.see("replaces 1");
    window.click("1 · SENSORY");
    window.see("Um it is cold.");
    window.click("2 · SHORT-TERM");
    window.see("Well the tip is tungsten.");
    window.click("3 · LONG-TERM");

    let state = |window: &Window, id| window.rig.journal.memo(MemoId(id)).unwrap().state;
    window.click("Undo sleep");
    window.until("undone", |window| state(window, 1) == MemoState::Current);
    window.click("Retract memo 2");
    window.see("retracted");
    window.click("Correct memo 1");
    window.click("Save");
    window.until("corrected", |window| state(window, 1) == MemoState::Corrected);
}
