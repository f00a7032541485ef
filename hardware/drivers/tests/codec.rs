//! The bytes on the wire, against vectors from the vendor's manual and its Python client.

use drivers::nanonis::protocol::*;

fn hex(text: &str) -> Vec<u8> {
    let digits: Vec<_> = text.chars().filter_map(|digit| digit.to_digit(16)).collect();
    digits.chunks(2).map(|pair| (pair[0] * 16 + pair[1]) as u8).collect()
}

#[track_caller]
fn check_request<C: Command + Into<Request>>(command: C, name: &str, after_name: &str) {
    let mut expected = name.as_bytes().to_vec();
    expected.resize(32, 0);
    expected.extend(hex(after_name));
    assert_eq!(command.request().to_bytes(), expected);
    assert_eq!(Request::decode(name, &expected[40..]), Ok(command.into()));
}

#[test]
fn requests_match_the_vectors() {
    check_request(BiasGet {}, "Bias.Get", "00000000 0001 0000");
    check_request(BiasSet { bias_v: 0.5 }, "Bias.Set", "00000004 0001 0000 3f000000");
    let setpoint = SetpointSet { setpoint: 10e-12 };
    check_request(setpoint, "ZCtrl.SetpntSet", "00000004 0001 0000 2d2febff");
    let grab = FrameGrab { channel: 30, forward: true };
    check_request(grab, "Scan.FrameDataGrab", "00000008 0001 0000 0000001e 00000001");
    let buffer = ScanBuffer { channels: vec![0, 30], pixels: 256, lines: 128 };
    let bytes = "00000014 0001 0000 00000002 00000000 0000001e 00000100 00000080";
    check_request(ScanBufferSet { buffer }, "Scan.BufferSet", bytes);
    let position = PositionGet { wait_newest: true };
    check_request(position, "FolMe.XYPosGet", "00000004 0001 0000 00000001");
}

#[test]
fn flags_have_the_width_and_the_codes_of_their_command() {
    let (hold_z, mode) = (Switch::On, PulseMode::Absolute);
    let pulse = BiasPulse { wait: true, width_s: 0.5, bias_v: -2.0, hold_z, mode };
    check_request(pulse, "Bias.Pulse", "00000010 0001 0000 00000001 3f000000 c0000000 0001 0002");
    let stop = ScanAction { verb: ScanVerb::Stop, upward: false };
    check_request(stop, "Scan.Action", "00000006 0001 0000 0001 00000000");
    let approach = ApproachSet { on: ShortBool(true) };
    check_request(approach, "AutoApproach.OnOffSet", "00000002 0001 0000 0001");
    let motor = MotorStart { direction: MotorDirection::ZPlus, steps: 9, group: 0, wait: true };
    check_request(motor, "Motor.StartMove", "0000000e 0001 0000 00000004 0009 00000000 00000001");
    assert_eq!(ShaperPropsSet::default().to_bytes().len(), 44);
}

#[test]
fn the_measuring_modules_requests_have_the_layouts_of_the_vendors_client() {
    let on = ModulationSet { modulator: 1, on: true };
    check_request(on, "LockIn.ModOnOffSet", "00000008 0001 0000 00000001 00000001");
    let amplitude = AmplitudeSet { modulator: 1, peak_v: 0.5 };
    check_request(amplitude, "LockIn.ModAmpSet", "00000008 0001 0000 00000001 3f000000");
    let frequency = FrequencySet { modulator: 1, hz: 1024.0 };
    check_request(
        frequency,
        "LockIn.ModPhasFreqSet",
        "0000000c 0001 0000 00000001 4090000000000000",
    );
    let gains = LoopGains { p_m: 1.0, time_constant_s: 2.0, i_m_per_s: 0.5 };
    check_request(
        GainsSet { gains },
        "ZCtrl.GainSet",
        "0000000c 0001 0000 3f800000 40000000 3f000000",
    );
    check_request(SafeTipSet { armed: Switch::Off }, "SafeTip.OnOffSet", "00000002 0001 0000 0002");
    let props =
        SafeTipProps { auto_pause_scan: ShortBool(true), threshold: 0.5, ..Default::default() };
    check_request(
        SafeTipPropsSet { props },
        "SafeTip.PropsSet",
        "00000008 0001 0000 0000 0001 3f000000",
    );
    let props =
        ZSweepPropsSet { backward: Switch::Off, points: 9, sweeps: 1, ..Default::default() };
    check_request(
        props,
        "ZSpectr.PropsSet",
        "0000000e 0001 0000 0002 00000009 0001 0000 0000 0000",
    );
    let options = ZSweepOptions { turnaround_s: 0.5, reset_z: Switch::On, ..Default::default() };
    check_request(
        ZSweepOptionsSet { options },
        "ZSpectr.AdvPropsSet",
        "0000000a 0001 0000 3f000000 0000 0000 0001",
    );
}

#[test]
fn replies_match_the_vectors() {
    let body = hex("3e35798ee2308c3a be35798ee2308c3a 00000000 00000000");
    let position = Position { x_m: 5e-9, y_m: -5e-9 };
    assert_eq!(PositionGet::default().success(&position), body);
    assert_eq!(decode_reply(&body), Ok(position));
    assert_eq!(BiasSet::default().success(&()), [0; 8]);
}

#[test]
fn an_error_may_follow_the_values_or_replace_them() {
    let refused = |text: &str| Err(ReplyError::Refused(text.to_owned()));
    assert_eq!(decode_reply::<f32>(&hex("00000001 00000002 6e6f")), refused("no"));
    assert_eq!(decode_reply::<f32>(&hex("3f000000 00000001 00000002 6e6f")), refused("no"));
    assert_eq!(decode_reply::<f32>(&hex("3f000000 00000001 00000000")), refused(""));
    assert_eq!(decode_reply::<f32>(&hex("00000001 00000002 b043")), refused("°C"));
    let long = "x".repeat(300);
    assert_eq!(decode_reply::<f32>(&bare_error(&long)), refused(&long));
}

#[test]
fn text_is_windows_1252_both_ways() {
    let (names, bytes) = (Names(vec!["°µÅ€".into()]), hex("00000008 00000001 00000004 b0b5c580"));
    assert_eq!(names.to_bytes(), bytes);
    assert_eq!(Names::from_bytes(&bytes), Ok(names));
}

#[test]
fn autosave_is_read_only_from_a_release_that_reports_it() {
    let list = "00000005 00000001 00000001 61";
    for (end, autosave) in [("0001 0000", Some(true)), ("0000 0001", Some(false)), (list, None)] {
        let tail = Tail(hex(&format!("{list} {list} {end}")));
        assert_eq!(SweepProps { tail, ..Default::default() }.autosave(), autosave);
    }
}

#[test]
fn values_that_look_like_a_bare_error_are_a_success() {
    let body = hex("00000001 00000008 00000000 00000000");
    assert!(decode_reply::<ZLimits>(&body).is_ok());
}

#[test]
fn a_wrong_layout_is_not_blamed_on_the_instrument() {
    let mismatch = |error| Err(ReplyError::Layout(error));
    assert_eq!(decode_reply::<f32>(&hex("3f000000")), mismatch(LayoutError::Short));
    let padded = hex("3f000000 00000000 00000000 00000000");
    assert_eq!(decode_reply::<f32>(&padded), mismatch(LayoutError::Long(4)));
}

#[test]
fn counts_beyond_the_body_allocate_nothing() {
    assert!(Matrix::from_bytes(&hex("7fffffff 7fffffff 00000000")).is_err());
    assert_eq!(Vec::<f32>::from_bytes(&hex("7fffffff 00000000")), Err(LayoutError::Short));
    assert_eq!(String::from_bytes(&hex("ffffffff")), Err(LayoutError::Count));
}

#[test]
fn scan_properties_are_read_from_every_release() {
    let head = "00000001 00000000 00000002 00000001 61 00000001 b0";
    let modules = "00000005 00000001 00000001 5a  00000001 00000001  00000001 00000001 00000001 70";
    let z_module = Names(vec!["Z".to_owned()]);
    for (tail, expected) in [
        (String::new(), (Names::default(), false)),
        (modules.to_owned(), (z_module.clone(), false)),
        (format!("{modules} 00000000"), (z_module, true)),
    ] {
        let props: ScanProps =
            decode_reply(&hex(&format!("{head} {tail} 00000000 00000000"))).unwrap();
        assert!(props.continuous);
        assert_eq!(props.comment, [0xb0]);
        assert_eq!(props.modules_and_autopaste(), Ok(expected));
        let failed =
            decode_reply::<ScanProps>(&hex(&format!("{head} {tail} 00000001 00000001 21")));
        assert_eq!(failed, Err(ReplyError::Refused("!".to_owned())));
    }
}

#[tokio::test]
async fn a_message_is_read_whole_or_not_at_all() {
    let message = BiasSet { bias_v: 0.5 }.request();
    let mut bytes = message.to_bytes();
    assert_eq!(Message::read(&mut &bytes[..], 4).await.unwrap(), message);
    assert!(Message::read(&mut &bytes[..], 3).await.is_err(), "over the cap");
    assert!(Message::read(&mut &bytes[..43], 4).await.is_err(), "cut short");
    bytes[32] = 0xff;
    assert!(Message::read(&mut &bytes[..], usize::MAX).await.is_err(), "negative length");
}
