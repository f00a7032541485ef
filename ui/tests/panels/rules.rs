//! The Rules panel.

use api::{Request, Scope};
use egui::accesskit::Role;
use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use scenarios::get;

use crate::window::Window;

/// Into the panel's `index`th editor. The conversation's comes before them.
fn type_into(window: &mut Window, index: usize, text: &str) {
    let is_on_page = |node: &egui_kittest::Node| node.rect().left() < 640.0;
    let editors = window.harness.query_all_by_role(Role::MultilineTextInput);
    editors.filter(is_on_page).nth(index).unwrap().click();
    window.frames(2);
    window.press(Modifiers::COMMAND, Key::A);
    window.write(text);
}

fn rules(window: &Window) -> Vec<(String, Scope)> {
    let book = get!(Rules, window.ask(Request::Rules));
    book.rules.into_iter().map(|it| (it.record.rule, it.record.scope)).collect()
}

#[test]
fn a_rule_is_added_tried_counted_edited_and_retired() {
    let mut window = Window::open();
    window.go_to("Rules");
    window.click("limit |bias| <= 2 V");
    window.click("Sample");
    window.click("Add rule");
    window.see("Acted 0 times");

    window.click("Try a script");
    type_into(&mut window, 0, "bias 3 V");
    window.click("Try it");
    window.see("rule 1");
    assert_eq!(window.rig.written(), [""; 0]);
    window.run("bias 3 V");
    window.see("Acted 1 time");

    window.click("Edit rule 1");
    type_into(&mut window, 1, "limit |bias| <= 4 V");
    window.click("Save rule");
    window.see("Rule 2");
    assert_eq!(rules(&window), [("limit |bias| <= 4 V".to_owned(), Scope::Sample)]);
    window.click("Try it");
    window.see("The rules allow this plan.");

    window.click("Retire rule 2");
    assert_eq!(rules(&window).len(), 1, "one click retires nothing");
    window.click("Retire it");
    window.until("retired", |window| rules(window).is_empty());
}
