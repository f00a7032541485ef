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

    window.run("bias 1 V");
    window.go_to("Runs");
    window.see("bias 1 V");
}
