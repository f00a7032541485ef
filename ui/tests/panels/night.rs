use api::{NightRequest, ProcedureSource, Request};
use egui::accesskit::Role;
use egui_kittest::kittest::Queryable;

use crate::window::Window;

fn fill(window: &mut Window, label: &str, text: &str) {
    window.see(label);
    window.harness.get_by_role_and_label(Role::TextInput, label).focus();
    window.frames(1);
    window.write(text);
}

#[test]
fn a_procedure_is_permitted_rehearsed_run_and_reported() {
    let mut window = Window::after(Default::default(), async |rig| {
        rig.run("safetip on threshold 5 nA; frame pixels 16").await;
        rig.rule("wrap bias with setpoint 10 pA").await;
        let source = ProcedureSource::Script("bias 500 mV; scan".into());
        let save =
            NightRequest::Save { name: "look".into(), source, parameters: vec![], replace: false };
        rig.ask(Request::Night(save)).await;
        rig.sim.log_writes();
        rig
    });
    window.go_to("Night");
    window.click("Permission");
    fill(&mut window, "Bias", "-1 V to 1 V");
    fill(&mut window, "Setpoint", "100 pA");
    fill(&mut window, "Area", "200 nm");
    window.click("Grant");
    window.see("A permission needs");
    fill(&mut window, "Lasts", "2 h");
    window.click("Grant");
    window.see("Unattended work is permitted until");

    window.click("Use");
    window.click("Unattended: rest on");
    window.click("Rehearse");
    window.see("2 steps added by rule 1");
    assert_eq!(window.rig.written(), [""; 0]);
    window.click("Start");
    window.until("parked", |window| window.rig.written().last().is_some_and(|it| it == "withdraw"));
    window.click("Alerts and report");
    window.click("Open the report");
    window.see("night-to-run0002.html");
}
