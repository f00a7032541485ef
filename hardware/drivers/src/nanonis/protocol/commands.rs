//! Every command's name, arguments and return values, declared once.

use super::message::{Command, ReplyError, decode_reply};
use super::values::*;
use super::wire::{LayoutError, Names, ShortBool, Trailer, Wire, records};

macro_rules! commands {
    (@writes read) => { false };
    (@writes write) => { true };
    ($($access:ident $text:literal $name:ident { $($fields:tt)* } -> $reply:ty;)+) => {
        $(
            records! { #[doc = concat!("`", $text, "`")] $name { $($fields)* } }

            impl Command for $name {
                const NAME: &'static str = $text;
                type Reply = $reply;
            }

            impl From<$name> for Request {
                fn from(command: $name) -> Self {
                    Self::$name(command)
                }
            }
        )+

        /// Any command, as a server receives it.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Request {
            $($name($name)),+
        }

        impl Request {
            pub const NAMES: &[&str] = &[$($text),+];

            pub fn decode(name: &str, body: &[u8]) -> Result<Self, LayoutError> {
                match name {
                    $($text => $name::from_bytes(body).map(Self::$name),)+
                    _ => Err(LayoutError::UnknownCommand),
                }
            }

            /// Whether `body` answers the command of this name with success.
            pub fn check_reply(name: &str, body: &[u8]) -> Result<(), ReplyError> {
                match name {
                    $($text => decode_reply::<$reply>(body).map(drop),)+
                    _ => Err(LayoutError::UnknownCommand.into()),
                }
            }

            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => $text),+
                }
            }

            /// Whether it changes anything in the controller.
            pub fn is_write(&self) -> bool {
                match self {
                    $(Self::$name(_) => commands!(@writes $access)),+
                }
            }

            /// A reply whose return values are all zero or empty, followed by `error` if any.
            pub fn blank_reply(&self, error: Option<&str>) -> Vec<u8> {
                let mut body = match self {
                    $(Self::$name(_) => <$reply>::default().to_bytes()),+
                };
                let text = error.unwrap_or_default().to_owned();
                Trailer { failed: error.is_some(), text }.put(&mut body);
                body
            }
        }
    };
}

commands! {
    read "Util.VersionGet" VersionGet {} -> Version;
    read "Signals.NamesGet" SignalNamesGet {} -> Names;
    read "Signals.InSlotsGet" SignalSlotsGet {} -> Slots;
    read "Signals.ValGet" SignalGet { signal: u32, wait_newest: bool } -> f32;
    read "Signals.ValsGet" SignalsGet { signals: Vec<u32>, wait_newest: bool } -> Vec<f32>;
    read "Piezo.RangeGet" PiezoRangeGet {} -> PiezoRange;
    read "Current.Get" CurrentGet {} -> f32;

    read "Bias.Get" BiasGet {} -> f32;
    write "Bias.Set" BiasSet { bias_v: f32 } -> ();
    write "Bias.Pulse" BiasPulse {
        wait: bool, width_s: f32, bias_v: f32, hold_z: Switch, mode: PulseMode
    } -> ();

    read "ZCtrl.SetpntGet" SetpointGet {} -> f32;
    write "ZCtrl.SetpntSet" SetpointSet { setpoint: f32 } -> ();
    read "ZCtrl.OnOffGet" FeedbackGet {} -> bool;
    write "ZCtrl.OnOffSet" FeedbackSet { on: bool } -> ();
    read "ZCtrl.ZPosGet" ZGet {} -> f32;
    write "ZCtrl.ZPosSet" ZSet { z_m: f32 } -> ();
    read "ZCtrl.LimitsGet" ZLimitsGet {} -> ZLimits;
    read "ZCtrl.CtrlListGet" ControllersGet {} -> Controllers;
    write "ZCtrl.Withdraw" Withdraw { wait: bool, timeout_ms: i32 } -> ();
    read "ZCtrl.StatusGet" ZStatusGet {} -> u16;
    read "ZCtrl.TipLiftGet" TipLiftGet {} -> f32;
    read "ZCtrl.GainGet" GainsGet {} -> LoopGains;
    write "ZCtrl.GainSet" GainsSet { gains: LoopGains } -> ();

    read "SafeTip.OnOffGet" SafeTipGet {} -> ShortBool;
    write "SafeTip.OnOffSet" SafeTipSet { armed: Switch } -> ();
    read "SafeTip.PropsGet" SafeTipPropsGet {} -> SafeTipProps;
    write "SafeTip.PropsSet" SafeTipPropsSet { props: SafeTipProps } -> ();
    read "SafeTip.SignalGet" SafeTipSignalGet {} -> f32;

    read "LockIn.ModOnOffGet" ModulationGet { modulator: i32 } -> bool;
    write "LockIn.ModOnOffSet" ModulationSet { modulator: i32, on: bool } -> ();
    read "LockIn.ModSignalGet" ModulatedGet { modulator: i32 } -> usize;
    write "LockIn.ModSignalSet" ModulatedSet { modulator: i32, signal: u32 } -> ();
    read "LockIn.ModAmpGet" AmplitudeGet { modulator: i32 } -> f32;
    write "LockIn.ModAmpSet" AmplitudeSet { modulator: i32, peak_v: f32 } -> ();
    read "LockIn.ModPhasFreqGet" FrequencyGet { modulator: i32 } -> f64;
    write "LockIn.ModPhasFreqSet" FrequencySet { modulator: i32, hz: f64 } -> ();

    write "Scan.Action" ScanAction { verb: ScanVerb, upward: bool } -> ();
    read "Scan.StatusGet" ScanStatusGet {} -> bool;
    read "Scan.FrameGet" ScanFrameGet {} -> ScanFrame;
    write "Scan.FrameSet" ScanFrameSet { frame: ScanFrame } -> ();
    read "Scan.BufferGet" ScanBufferGet {} -> ScanBuffer;
    write "Scan.BufferSet" ScanBufferSet { buffer: ScanBuffer } -> ();
    read "Scan.SpeedGet" ScanSpeedGet {} -> ScanSpeed<Kept>;
    write "Scan.SpeedSet" ScanSpeedSet { speed: ScanSpeed<Keep> } -> ();
    read "Scan.PropsGet" ScanPropsGet {} -> ScanProps;
    write "Scan.PropsSet" ScanPropsSet {
        continuous: WideSwitch, bouncy: WideSwitch, autosave: Saving, series: Vec<u8>,
        comment: Vec<u8>, modules: Names, autopaste: Option<Saving>
    } -> ();
    read "Scan.WaitEndOfScan" ScanWait { timeout_ms: i32 } -> ScanEnd;
    read "Scan.FrameDataGrab" FrameGrab { channel: u32, forward: bool } -> FrameData;

    read "FolMe.XYPosGet" PositionGet { wait_newest: bool } -> Position;
    write "FolMe.XYPosSet" PositionSet { to: Position, wait: bool } -> ();
    read "FolMe.SpeedGet" MoveSpeedGet {} -> MoveSpeed;
    write "FolMe.SpeedSet" MoveSpeedSet { speed: MoveSpeed } -> ();
    write "FolMe.Stop" MoveStop {} -> ();

    write "AutoApproach.Open" ApproachOpen {} -> ();
    read "AutoApproach.OnOffGet" ApproachGet {} -> ShortBool;
    write "AutoApproach.OnOffSet" ApproachSet { on: ShortBool } -> ();
    write "Motor.StartMove" MotorStart {
        direction: MotorDirection, steps: u16, group: u32, wait: bool
    } -> ();
    write "Motor.StopMove" MotorStop {} -> ();

    write "BiasSpectr.Open" SweepOpen {} -> ();
    write "BiasSpectr.Start" SweepStart { get_data: bool, base_name: String } -> SweepData;
    write "BiasSpectr.Stop" SweepStop {} -> ();
    read "BiasSpectr.StatusGet" SweepStatusGet {} -> bool;
    read "BiasSpectr.ChsGet" SweepChannelsGet {} -> SweepChannels;
    write "BiasSpectr.ChsSet" SweepChannelsSet { channels: Vec<u32> } -> ();
    read "BiasSpectr.LimitsGet" SweepLimitsGet {} -> SweepLimits;
    write "BiasSpectr.LimitsSet" SweepLimitsSet { limits: SweepLimits } -> ();
    write "BiasSpectr.PropsSet" SweepPropsSet {
        save_all: Switch, sweeps: u32, backward: Switch, points: u32, z_offset_m: f32,
        autosave: Switch, save_dialog: Switch
    } -> ();
    read "BiasSpectr.AdvPropsGet" SweepOptionsGet {} -> SweepFlags;
    write "BiasSpectr.AdvPropsSet" SweepOptionsSet { options: SweepOptions<Switch> } -> ();
    read "BiasSpectr.TimingGet" SweepTimingGet {} -> SweepTiming;
    write "BiasSpectr.TimingSet" SweepTimingSet { timing: SweepTiming } -> ();
    read "BiasSpectr.PropsGet" SweepPropsGet {} -> SweepProps;
    read "BiasSpectr.MLSModeGet" SweepModeGet {} -> String;
    read "BiasSpectr.AltZCtrlGet" SweepSetpointGet {} -> SweepSetpoint;

    write "ZSpectr.Open" ZSweepOpen {} -> ();
    write "ZSpectr.Start" ZSweepStart { get_data: bool, base_name: String } -> SweepData;
    write "ZSpectr.Stop" ZSweepStop {} -> ();
    read "ZSpectr.StatusGet" ZSweepStatusGet {} -> bool;
    read "ZSpectr.ChsGet" ZSweepChannelsGet {} -> SweepChannels;
    write "ZSpectr.ChsSet" ZSweepChannelsSet { channels: Vec<u32> } -> ();
    read "ZSpectr.RangeGet" ZSweepRangeGet {} -> ZSweepRange;
    write "ZSpectr.RangeSet" ZSweepRangeSet { range: ZSweepRange } -> ();
    write "ZSpectr.PropsSet" ZSweepPropsSet {
        backward: Switch, points: u32, sweeps: u16, autosave: Switch, save_dialog: Switch,
        save_all: Switch
    } -> ();
    read "ZSpectr.AdvPropsGet" ZSweepOptionsGet {} -> ZSweepOptions<ShortBool>;
    write "ZSpectr.AdvPropsSet" ZSweepOptionsSet { options: ZSweepOptions<Switch> } -> ();
    read "ZSpectr.TimingGet" ZSweepTimingGet {} -> ZSweepTiming;
    write "ZSpectr.TimingSet" ZSweepTimingSet { timing: ZSweepTiming } -> ();

    write "TipShaper.Start" ShaperStart { wait: bool, timeout_ms: i32 } -> ();
    read "TipShaper.PropsGet" ShaperPropsGet {} -> ShaperProps<bool>;
    write "TipShaper.PropsSet" ShaperPropsSet { props: ShaperProps<WideSwitch> } -> ();
}
