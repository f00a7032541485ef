//! What is always in view.

use std::time::Duration;

use api::{Event, ModelState};
use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use scenarios::Setup;

use crate::window::Window;

#[test]
fn readings_are_marked_once_the_link_is_lost() {
    let mut window = Window::open();
    for shown in ["SIMULATED", "1 V", "100 pA", "10 GΩ", "Z HEADROOM", "/ 8000 tokens"] {
        window.see(shown);
    }
    assert!(!window.shows("stale"));
    window.rig.sim.set_plugged_in(false);
    window.see("stale");
    window.see("OFFLINE");
    window.rig.sim.set_plugged_in(true);
    window.until("reconnected", |window| window.shows("SIMULATED") && !window.shows("stale"));
}

#[test]
fn an_instrument_that_is_not_our_simulator_is_live() {
    let mut window = Window::after(Setup::default(), async |rig| {
        rig.sim.rename("Nanonis");
        rig
    });
    window.see("LIVE");
    window.say("scan");
    window.see("Run this plan on the LIVE instrument?");
    assert!(!window.shows("SIMULATED"));
}

#[test]
fn pause_stop_and_withdraw_keys_work_over_a_menu_while_the_model_loads() {
    let mut window = Window::open();
    window.hear(Event::Model(ModelState::Loading));
    window.say("wait 600 s; bias 2 V");
    window.click("Approve");
    window.see("min left");
    window.click("Tip");
    window.see("Feedback off");
    window.press(Modifiers::NONE, Key::F7);
    window.see("Resume");
    window.press(Modifiers::NONE, Key::F8);
    window.see("stopped");
    window.press(Modifiers::NONE, Key::F9);
    window.see("Withdrawn");
    assert!(window.shows("loading"));
    assert!(!window.rig.written().contains(&"bias 2 V".to_owned()));
}

#[test]
fn an_idle_window_asks_for_no_frame_until_its_readings_would_be_stale() {
    let mut window = Window::open();
    window.run("frame pixels 32; scan; spectrum -1 V to 1 V");
    for page in ["Bench", "Runs", "Script"] {
        window.go_to(page);
        window.harness.remove_cursor();
        window.frames(15);
        for _ in 0..5 {
            window.frames(1);
            let causes = window.harness.ctx.repaint_causes();
            assert!(window.rests_for() > Duration::from_secs(1), "{page}: {causes:?}");
        }
    }
}

#[test]
fn a_remote_model_is_marked() {
    let mut window = Window::open();
    assert!(!window.shows("remote"));
    window.reset_with(|status| status.model_is_remote = true);
    window.see("remote");
}

#[test]
fn the_size_of_the_frame_is_known_before_any_write() {
    let mut window = Window::open();
    window.until("knew the size", |window| {
        window.harness.query_all_by(|node| node.placeholder() == Some("50 nm")).next().is_some()
    });
    assert_eq!(window.rig.written(), [""; 0]);
}
