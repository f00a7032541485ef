//! The first start and the settings.

use std::fs;

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use scenarios::Setup;

use crate::window::Window;

fn fill(window: &mut Window, field: &str, text: &str) {
    window.click(field);
    window.press(Modifiers::COMMAND, Key::A);
    window.write(text);
}

fn file(window: &Window) -> String {
    fs::read_to_string(window.rig.folder.path().join("settings.toml")).unwrap_or_default()
}

#[test]
fn the_first_start_shows_the_guide_whose_examples_only_fill_the_field() {
    let mut setup = Setup::default();
    setup.settings.window.instrument = Some(Default::default());
    let mut window = Window::after(setup, async |rig| rig);
    window.see("You are on the simulator");
    window.click("Never go beyond 2 V");
    assert_eq!(window.texts().iter().filter(|text| text.contains("Never go beyond")).count(), 2);
    assert_eq!(window.rig.journal.counts().unwrap().runs, 0);
}

#[test]
fn each_setting_is_tested_saved_and_in_force_at_once() {
    let mut window = Window::open();
    window.go_to("Settings");
    window.click("Cu(111) with CO");
    window.click("Test connection");
    window.see("sim answers, and is simulated");
    window.click("Save and connect");
    window.see("Saved, and in use");
    assert_eq!(file(&window), "[window]\ninstrument = \"sim:cu111\"\n");
    window.see("SIMULATED");

    fill(&mut window, "Preamplifier range", "1");
    window.click("Save and connect");
    window.see("Nothing was saved: expected a current");
    fill(&mut window, "Preamplifier range", "1 nA");
    window.click("Save and connect");
    window.see("Saved, and in use");
    assert_eq!(window.run("setpoint 2 nA").status, api::Status::Refused);

    window.click("General");
    fill(&mut window, "Budget in tokens", "3000");
    window.click("Save budget");
    window.see("/ 3000 tokens");
    window.click("Light");
    assert_eq!(window.harness.ctx.theme(), egui::Theme::Light);

    window.click("Model");
    window.click("Test model");
    window.see("but called no tool");
    window.click("No model");
    window.click("Save and use");
    window.see("Model: none");
}

#[test]
fn a_damaged_file_is_shown_and_mended_in_the_window() {
    let mut window = Window::after(Setup::default(), async |rig| {
        fs::write(rig.folder.path().join("settings.toml"), "budget_tokens = ").unwrap();
        rig
    });
    window.see("The settings cannot be read");
    window.click("budget_tokens = ");
    window.press(Modifiers::COMMAND, Key::A);
    window.write("budget_tokens = 2500");
    window.click("Save and start");
    window.see("/ 2500 tokens");
    assert_eq!(file(&window), "budget_tokens = 2500");
}

#[test]
fn a_model_file_is_chosen_in_a_dialog() {
    let mut window = Window::open();
    window.go_to("Settings");
    window.click("Model");
    window.click("GGUF file");
    window.dialog = Some("larger.gguf".into());
    window.click("Browse");
    window.until("named the file", |window| {
        let is_path = |node: &egui_kittest::Node| node.value().as_deref() == Some("larger.gguf");
        window.harness.query_all_by(|_| true).any(|node| is_path(&node))
    });
}
