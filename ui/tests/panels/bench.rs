use api::spm::{Meters, Point, Rows};
use api::{Place, Request, Status};
use egui::{Key, Modifiers, Pos2, Shape, TextureId};
use egui_kittest::kittest::Queryable;
use scenarios::{Setup, get};

use crate::window::Window;

const PIXELS: usize = 32;

fn after_scan(angle: u32) -> Window {
    let mut window = Window::open();
    window.run(&format!(
        "frame size 32 nm center 10 nm, -5 nm angle {angle} deg pixels {PIXELS}; scan"
    ));
    window.see("32 nm · 1 V · 100 pA");
    window
}

/// Where the middle of a pixel is on the screen, by the corners of the picture that was painted.
fn on_screen(window: &Window, column: usize, row: usize) -> Pos2 {
    let mut shapes = window.harness.output().shapes.iter();
    let corner = shapes.find_map(|clipped| match &clipped.shape {
        Shape::Mesh(mesh) if mesh.texture_id != TextureId::default() => {
            Some(|u, v| mesh.vertices.iter().find(|it| it.uv == Pos2::new(u, v)).unwrap().pos)
        }
        _ => None,
    });
    let corner = corner.unwrap();
    let (origin, share) = (corner(0.0, 0.0), |index| (index as f32 + 0.5) / PIXELS as f32);
    origin + (corner(1.0, 0.0) - origin) * share(column) + (corner(0.0, 1.0) - origin) * share(row)
}

/// Where the first scan's file says that it is.
fn on_sample(window: &Window, column: usize, row: usize) -> Point {
    let path = window.rig.folder.path().join("scans/run0001-001-simulated.sxm");
    data::read(&std::fs::read(path).unwrap()).unwrap().point_at(column, row).unwrap()
}

fn last_place(window: &Window) -> Place {
    match get!(Gallery, window.ask(Request::Gallery(api::GalleryRequest::Sites))) {
        api::GalleryResponse::Sites(sites) => sites.last().unwrap().place,
        other => panic!("{other:?}"),
    }
}

fn approve(window: &mut Window, run: u32) {
    window.click("Approve");
    window.until("ended", |window| window.texts().contains(&format!("Run {run}")));
    window.frames(3);
}

#[test]
fn a_clicked_pixel_its_spectrum_and_a_forbidden_region_agree_at_any_angle() {
    for angle in [0, 30, 90] {
        let mut window = after_scan(angle);
        let feature = on_sample(&window, 6, 9);
        window.click("Take a spectrum");
        let pixel = on_screen(&window, 6, 9);
        window.drag(pixel, pixel);
        window.click("Take spectrum");
        approve(&mut window, 2);
        let Place::Point(taken) = last_place(&window) else { panic!("no spectrum") };
        assert!(taken.distance_to(feature) < Meters(0.2e-9), "{angle}: {taken} for {feature}");

        window.click("Forbid a region");
        window.drag(on_screen(&window, 6, 9), on_screen(&window, 10, 9));
        window.click("Forbid");
        window
            .until("forbidden", |window| get!(Rules, window.ask(Request::Rules)).rules.len() == 2);
        for (row, status) in [(12, Status::Refused), (15, Status::Done)] {
            let script = format!("move to {}; pulse 2 V", on_sample(&window, 6, row));
            assert_eq!(window.run(&script).status, status, "{angle}: {script}");
        }
    }
}

#[test]
fn a_dragged_frame_keeps_the_angle_and_is_scanned_only_once_approved() {
    let mut window = after_scan(30);
    let written = window.rig.written();
    window.click("Set the next frame");
    window.drag(on_screen(&window, 4, 20), on_screen(&window, 12, 12));
    window.click("Scan it");
    window.see("Run this plan");
    assert_eq!(window.rig.written(), written);
    approve(&mut window, 2);

    let Place::Frame(frame) = last_place(&window) else { panic!("no scan") };
    assert!(frame.center.distance_to(on_sample(&window, 8, 16)) < Meters(0.2e-9), "{frame:?}");
    assert!((frame.width - Meters(8e-9)).abs() < Meters(0.2e-9), "{frame:?}");
    assert_eq!(frame.angle.0.round(), 30.0);
}

#[test]
fn an_image_gives_a_profile_a_regions_measurements_and_its_other_channels() {
    let mut window = after_scan(30);
    window.click("Line profile");
    window.drag(on_screen(&window, 2, 4), on_screen(&window, 22, 4));
    window.see("20 nm long");
    window.click("Inspect a region");
    window.drag(on_screen(&window, 2, 2), on_screen(&window, 28, 28));
    window.see("Measured on Z (simulated)");
    window.click("Bwd");
    window.see("Measured on Z [bwd]");
    window.harness.get_by_role_and_label(egui::Role::ComboBox, "Z").click();
    window.click("Current [bwd] (A)");
    window.see("Measured on Current [bwd]");
}

#[test]
fn direct_controls_go_through_the_gate_and_take_one_value_each() {
    let mut window = Window::after(Setup::default(), async |rig| {
        rig.rule("limit |bias| <= 2 V").await;
        rig
    });
    let enter = |window: &mut Window, typed: &str| {
        window.harness.get_by_role_and_label(egui::Role::TextInput, "Bias").click();
        window.frames(2);
        window.press(Modifiers::COMMAND, Key::A);
        window.write(typed);
        window.press(Modifiers::NONE, Key::Enter);
    };
    for wrong in ["2", "1 V; pulse 3 V", "50 pA"] {
        enter(&mut window, wrong);
    }
    enter(&mut window, "3 V");
    window.see("refused");
    enter(&mut window, "−1,5V");
    approve(&mut window, 2);
    assert_eq!(
        window.rig.written().iter().filter(|it| it.starts_with("bias")).collect::<Vec<_>>(),
        ["bias -1.5 V"]
    );
}

#[test]
fn after_a_restart_the_bench_has_its_scan_spectra_and_map_until_the_ground_changes() {
    let mut window = Window::after(Setup { on_disk: true, ..Setup::default() }, async |rig| {
        rig.run("frame size 80 nm pixels 16; scan; frame size 10 nm center 20 nm, 20 nm; scan")
            .await;
        rig.run("spectrum -1 V to 1 V; move to 5 nm, 5 nm; spectrum -1 V to 1 V").await;
        rig.rule("forbid pulse within 5 nm of -20 nm, -20 nm").await;
        rig.restart().await
    });
    window.see("10 nm · 1 V · 100 pA");
    window.see("pA against V");
    let legend = window.find("newest first").unwrap().rect();
    window.harness.hover_at(legend.right_top() - egui::vec2(0.0, 80.0));
    window.until("read off", |window| {
        window.texts().iter().any(|it| it.contains("V\n") && it.ends_with("pA"))
    });
    window.harness.get_by_role_and_label(egui::Role::ComboBox, "Current").click();
    window.click("dI/dV");
    window.see("S against V");

    window.click("Map");
    for legend in ["Frames 2", "Spectra 2", "Forbidden 1"] {
        window.see(legend);
    }
    window.see("Spoiled 0");
    window.run("pulse 3 V");
    window.see("Spoiled 1");
    window.click("Map of the sample");
    window.see("80 nm · 1 V");

    assert_eq!(window.run("withdraw; coarse z+ 20 steps; coarse x+ 5 steps").status, Status::Done);
    window.see("other ground");
    assert!(!window.shows("Take a spectrum"));
    window.click("Map");
    window.see("Frames 0");
    window.see("Spoiled 0");
}

#[test]
fn a_scan_grows_line_by_line() {
    let mut window =
        Window::after(Setup { speed: "1".parse().unwrap(), ..Setup::default() }, async |rig| rig);
    window.say("frame size 20 nm pixels 16; scan");
    window.click("Approve");
    let lines = |window: &Window| (2..15).find(|line| window.shows(&format!("line {line} of 16")));
    window.until("began", |window| lines(window).is_some());
    let first = lines(&window);
    window.until("grew", |window| lines(window) > first);
    window.see("20 nm · 1 V · 100 pA");
}

#[test]
fn rows_travel_as_four_bytes_a_pixel() {
    let rows = Rows { first: 70_000, heights_m: vec![-1.5e-9, 0.0, 3.25e-12] };
    let bytes = api::pack_rows(&rows);
    assert_eq!((bytes.len(), api::unpack_rows(&bytes)), (16, Some(rows)));
    assert_eq!(api::unpack_rows(&bytes[..15]), None);
}
