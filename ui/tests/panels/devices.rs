use sim::serial::{LakeShore, Served};

use crate::window::Window;

#[test]
fn a_device_is_shown_set_through_an_approval_and_removed() {
    let cryostat = Served::on_tcp(LakeShore::new(0), 0).unwrap();
    let (name, profile) = ("cryostat".into(), "lakeshore-336".into());
    let add = api::DeviceRequest::Add { name, profile, address: cryostat.address().to_string() };
    let mut window = Window::after(Default::default(), async |rig| {
        rig.ask(api::Request::Device(add)).await;
        rig
    });
    window.go_to("Devices");
    window.see("temperature-b");
    window.click("medium");
    window.see("device cryostat.heater = medium");
    assert_eq!(cryostat.firmware().ranges[0], 0);
    window.click("Approve");
    window.until("set the heater", |_| cryostat.firmware().ranges[0] == 2);
    window.click("Remove");
    window.click("Remove device");
    window.until("removed it", |window| !window.shows("temperature-b"));
}
