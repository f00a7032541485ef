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

#[test]
fn a_message_during_a_run_follows_it_or_comes_back_to_the_field() {
    for (answer, runs) in [("Approve", 2), ("Decline", 1)] {
        let mut window = Window::open();
        window.say("bias 2 V");
        window.see("Approved steps go on");
        window.say("setpoint 50 pA");
        window.see("setpoint 50 pA");
        window.click(answer);
        window.see(if runs == 2 { "Run 1" } else { "Send it again" });
        window.until("settled", |window| window.rig.journal.runs(None, 9).unwrap().len() == runs);
    }
}
