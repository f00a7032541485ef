//! The grammar of both languages.

mod clauses;
mod reader;

use std::ops::Range;
use std::str::FromStr;

use peg::error::ParseError;
use peg::str::LineCol;
use spm::device::{Amount, DeviceWrite, Level};
use spm::{
    Action, ActionKind, Amps, Degrees, Direction, Hertz, LockInChange, Meters, MetersPerSecond,
    Point, Quantity, Recorded, SafeTipChange, Seconds, Unit, Volts, VoltsPerSecond,
};

use self::clauses::{Clause, Clauses};
use self::reader::{Place, Reader};
use crate::step::is_name_char;
use crate::{
    Bound, Change, Comparison, Condition, Conditioning, DeviceBound, Error, FrameChange, Need,
    Pace, Problem, Region, Response, Routine, Rule, Script, Series, Setting, Signal, Step,
    Terminal,
};

pub const MAX_BYTES: usize = 64 * 1024;
/// Of `for` and `with`.
pub const MAX_NESTING: usize = 8;
/// The [`Terminal::Word`]s that stand for whatever a device's profile names, and for its values.
pub const DEVICE_NAME: &str = "NAME";
pub const DEVICE_AMOUNT: &str = "NUMBER UNIT";

/// A number directly before one of these is bare, not one with a strange unit.
const FOLLOWS_A_QUANTITY: &[&str] = &[
    "to",
    "step",
    "points",
    "for",
    "size",
    "center",
    "angle",
    "pixels",
    "speed",
    "when",
    "per",
    "of",
    "then",
    "at",
    "stabilize",
    "settle",
    "integrate",
    "sweeps",
    "offset",
    "rms",
    "frequency",
    "guard",
    "within",
    "poke",
    "attempts",
    "i",
];

peg::parser! {
    grammar bench(reader: &Reader<'_>) for str {
        // Scripts

        pub rule script() -> Script = steps:steps(0) end() { steps }

        rule steps(depth: usize) -> Script
            = quiet!{ separator()* } steps:step(depth) ++ (separator() quiet!{ separator()* })
              quiet!{ separator()* } { Script(steps) }

        rule separator() = symbol(";") / quiet!{ _ "\n" }

        rule step(depth: usize) -> Step
            = setting:setting() change:change(setting.unit()) { Step::Set(setting, change) }
            / word("frame") parts:spanned(<frame_part()>)+ {
                let mut frame = FrameChange::default();
                for (part, span) in parts {
                    reader.once(&mut frame.size, part.size, span.clone());
                    reader.once(&mut frame.center, part.center, span.clone());
                    reader.once(&mut frame.angle, part.angle, span.clone());
                    reader.once(&mut frame.pixels, part.pixels, span.clone());
                    reader.once(&mut frame.speed, part.speed, span);
                }
                Step::Frame(frame)
            }
            / word("spectrum") from:volts() word("to") to:volts() points:points()?
              clauses:(first:spanned(<clause()>) rest:spanned(<later_clause()>)* {
                  [vec![first], rest].concat()
              })? {
                let mut all = Clauses { points, ..Clauses::default() };
                for (clause, span) in clauses.into_iter().flatten() {
                    all.add(clause, span, reader);
                }
                let Clauses { points, placing, acquisition } = all;
                Step::Spectrum { from, to, points, placing, acquisition }
            }
            / word("zspectrum") from:lift() word("to") to:lift() points:points()? {
                Step::ZSpectrum { from, to, points }
            }
            / word("gain") word("p") p:length() i:integral()? { Step::Gain { p: Some(p), i } }
            / word("gain") i:integral() { Step::Gain { p: None, i: Some(i) } }
            / word("pulse") bias:volts() width:(word("for") t:time() { t })? {
                Step::Pulse { bias, width }
            }
            / action:action() { Step::Do(action) }
            / word("wait") time:time() { Step::Wait(time) }
            / word("device") setting:device_name() symbol("=") level:level() {
                Step::Device(DeviceWrite { setting, level })
            }
            / word("read") { Step::Read }
            / word("log") text:text(";}") { Step::Log(text) }
            / word("sample") name:name()
              gap:(word("gap") q:quantity(Unit::Volts, Place::Positive) { Volts(q.value) })? {
                Step::Sample(name, gap)
            }
            / word("tip") name:name() { Step::Tip(name) }
            / word("for") setting:setting() series:series(setting.unit()) body:body(depth + 1) {
                Step::For { setting, series, body }
            }
            / word("with") setting:setting() value:quantity(setting.unit(), Place::Alone)
              body:body(depth + 1) { Step::With { setting, value, body } }
            / word("with") change:lock_in() body:body(depth + 1) {
                Step::WithLockIn { change, body }
            }
            / word("with") word("height") lift:lift()
              guard:(word("guard") q:quantity(Unit::Amps, Place::Positive) { Amps(q.value) })?
              body:body(depth + 1) { Step::WithHeight { lift, guard, body } }
            / routine:routine(depth) { Step::Routine(routine) }

        rule routine(depth: usize) -> Routine
            = word("survey") size:columns_and_rows() { Routine::Survey { columns: size.0, rows: size.1 } }
            / word("find") word("flat") size:length() { Routine::FindFlat { size } }
            / word("line") from:point() word("to") to:point() word("points") points:several()
              body:body(depth + 1) { Routine::Line { from, to, points, body } }
            / word("grid") size:columns_and_rows() body:body(depth + 1) {
                Routine::Grid { columns: size.0, rows: size.1, body }
            }
            / word("repeat") times:times() every:every()? body:body(depth + 1) {
                Routine::Repeat { times, every, tracked: false, body }
            }
            / word("track") series:(times:times() every:every()? { (times, every) })?
              body:body(depth + 1) {
                let (times, every) = series.unwrap_or((1, None));
                Routine::Repeat { times, every, tracked: true, body }
            }
            / word("settle") word("below") drift_per_minute:length() word("per") word("min")
              word("within") within:time() { Routine::Settle { drift_per_minute, within } }
            / word("check") word("tip") { Routine::CheckTip }
            / word("condition") word("tip") at:(word("at") p:point() { p })?
              pulse:(word("pulse") v:volts() { v })? poke:(word("poke") d:length() { d })?
              attempts:(word("attempts") n:several() { n })? {
                Routine::ConditionTip(Conditioning { at, pulse, poke, attempts })
            }

        rule columns_and_rows() -> (u32, u32)
            = columns:several() (word("x") / quiet!{ symbol("×") }) rows:several() { (columns, rows) }

        rule times() -> u32 = times:several() (word("times") / quiet!{ word("time") }) { times }

        rule every() -> Seconds = word("every") every:time() { every }

        rule several() -> u32 = count:spanned(<count()>) {
            reader.insist(count.0 > 0, count.1, "this must be above zero");
            count.0
        }

        rule action() -> Action
            = word("scan") { Action::Scan }
            / word("move") word("to") point:point() { Action::Move(point) }
            / word("feedback") word("on") { Action::FeedbackOn }
            / word("feedback") word("off") { Action::FeedbackOff }
            / word("withdraw") { Action::Withdraw }
            / word("approach") { Action::Approach }
            / word("poke") depth:length() { Action::Poke { depth } }
            / word("coarse") direction:direction() steps:spanned(<count()>)
              (word("steps") / quiet!{ word("step") }) {
                let (steps, span) = (u16::try_from(steps.0).unwrap_or(0), steps.1);
                reader.insist(steps > 0, span, "a coarse move takes 1 to 65535 steps");
                Action::Coarse { direction, steps }
            }
            / change:lock_in() { Action::LockIn(change) }
            / word("channels") signals:recorded() ++ symbol(",") { Action::Channels(signals.into()) }
            / word("safetip") armed:switch()
              threshold:(word("threshold") a:magnitude(Unit::Amps) { Amps(a) })? {
                Action::SafeTip(SafeTipChange { armed, threshold })
            }

        rule switch() -> bool = word("on") { true } / word("off") { false }

        rule lock_in() -> LockInChange
            = (word("lockin") / quiet!{ symbol("lock-in") }) on:switch()
              rms:(word("amplitude") v:magnitude(Unit::Volts) word("rms") { Volts(v) })?
              frequency:(word("frequency") hz:magnitude(Unit::Hertz) { Hertz(hz) })? {
                LockInChange { on, rms, frequency }
            }

        rule recorded() -> Recorded
            = name_of(Recorded::Z) / name_of(Recorded::Current)
            / symbol("lockin-x") { Recorded::LockinX } / symbol("lockin-y") { Recorded::LockinY }

        rule integral() -> MetersPerSecond
            = word("i") q:quantity(Unit::MetersPerSecond, Place::Positive) { MetersPerSecond(q.value) }

        rule points() -> u32 = word("points") n:count() { n }

        rule clause() -> Clause
            = word("at") point:point() { Clause::At(point) }
            / (word("stabilize") / quiet!{ word("stabilise") }) bias:quantity(Unit::Volts, Place::List)
              symbol(",") setpoint:quantity(Unit::Amps, Place::List) {
                Clause::Stabilize(Volts(bias.value), Amps(setpoint.value))
            }
            / word("settle") time:time() { Clause::Settle(time) }
            / word("integrate") time:time() { Clause::Integrate(time) }
            / word("sweeps") n:count() { Clause::Sweeps(n) }
            / word("offset") offset:lift() { Clause::Offset(offset) }

        rule later_clause() -> Clause = clause() / n:points() { Clause::Points(n) }

        rule setting() -> Setting
            = word("bias") { Setting::Bias } / word("setpoint") { Setting::Setpoint }

        rule change(unit: Unit) -> Change
            = symbol("+=") step:quantity(unit, Place::Alone) { Change::Up(step) }
            / (symbol("-=") / quiet!{ symbol("−=") }) step:quantity(unit, Place::Alone) {
                Change::Down(step)
            }
            / symbol("*=") factor:factor() { Change::Times(factor) }
            / quiet!{ symbol("=") }? value:quantity(unit, Place::Alone) { Change::To(value) }

        rule frame_part() -> FrameChange
            = word("size") size:change(Unit::Meters) {
                FrameChange { size: Some(size), ..FrameChange::default() }
            }
            / (word("center") / quiet!{ word("centre") }) center:point() {
                FrameChange { center: Some(center), ..FrameChange::default() }
            }
            / word("angle") angle:quantity(Unit::Degrees, Place::Alone) {
                FrameChange { angle: Some(Degrees(angle.value)), ..FrameChange::default() }
            }
            / word("pixels") pixels:count() {
                FrameChange { pixels: Some(pixels), ..FrameChange::default() }
            }
            / word("speed") speed:quantity(Unit::MetersPerSecond, Place::Positive) {
                FrameChange { speed: Some(MetersPerSecond(speed.value)), ..FrameChange::default() }
            }

        rule direction() -> Direction
            = symbol("x+") { Direction::XPlus } / symbol("x-") { Direction::XMinus }
            / symbol("y+") { Direction::YPlus } / symbol("y-") { Direction::YMinus }
            / symbol("z+") { Direction::ZPlus } / symbol("z-") { Direction::ZMinus }

        rule series(unit: Unit) -> Series
            = word("in") values:quantity(unit, Place::List) ++ symbol(",") { Series::List(values) }
            / word("from") from:quantity(unit, Place::Alone) word("to") to:quantity(unit, Place::Alone)
              word("step") step:spanned(<quantity(unit, Place::Alone)>) {
                reader.insist(step.0.value != 0.0, step.1, "a step cannot be zero");
                Series::Range { from, to, step: step.0 }
            }

        rule body(depth: usize) -> Script
            = shallow(depth) symbol(":") body:(
                symbol("{") steps:steps(depth) symbol("}") { steps }
                / step:step(depth) { Script(vec![step]) }
            ) { body }

        rule shallow(depth: usize) = at:position!() given(({
            let message = format!("`for` and `with` nest at most {MAX_NESTING} deep");
            reader.insist(depth <= MAX_NESTING, at..at, &message);
            depth <= MAX_NESTING
        }))

        // Rules

        pub rule lone_rule() -> Rule = blank_lines() form:form() blank_lines() end() { form }

        rule blank_lines() = quiet!{ (_ "\n")* }

        rule form() -> Rule
            = word("limit") bound:bound(<planned_signal() / one_off_signal()>) when:when()? {
                Rule::Limit { bound, when }
            }
            / word("wrap") around:wrappable() word("with") word("setpoint")
              setpoint:quantity(Unit::Amps, Place::Positive) when:when()? {
                Rule::Wrap { around, setpoint: Amps(setpoint.value), when }
            }
            / word("pace") word("bias") at_most() pace:pace() { Rule::Pace(pace) }
            / word("require") need:need() word("before") before:kind() {
                Rule::Require { need, before }
            }
            / word("forbid") kind:placed_kind() word("within") radius:length() word("of")
              center:point() { Rule::Forbid { kind, region: Some(Region { radius, center }) } }
            / word("forbid") kind:kind() { Rule::Forbid { kind, region: None } }
            / word("budget") kind:kind() at_most() most:count() word("per") word("run") {
                Rule::Budget { kind, most }
            }
            / word("watch") trigger:bound(<measured_signal()>) word("then") response:response()
              except:(word("except") word("during") kinds:kind() ++ symbol(",") { kinds })? {
                Rule::Watch { trigger, response, except: except.unwrap_or_default() }
            }
            / word("limit") bound:device_bound(<level()>) { Rule::DeviceLimit(bound) }
            / word("watch") trigger:device_bound(<amount()>) word("then") response:response() {
                Rule::DeviceWatch { trigger, response }
            }
            / word("note") text:text("") { Rule::Note(text) }

        rule bound(signal: rule<Signal>) -> Bound
            = side:(symbol("|") s:signal() symbol("|") { (s, true) } / s:signal() { (s, false) })
              comparison:comparison() value:spanned(<quantity(side.0.unit(), Place::Alone)>) {
                let ((signal, magnitude), (Quantity { value, .. }, span)) = (side, value);
                let signed = signal.can_be_negative() && !magnitude;
                reader.insist(signed || value >= 0.0, span, "this can never be negative");
                Bound { signal, magnitude, comparison, value }
            }

        rule planned_signal() -> Signal
            = name_of(Signal::Bias) / name_of(Signal::Setpoint) / name_of(Signal::Resistance)
            / name_of(Signal::Size) / name_of(Signal::Speed)
        rule one_off_signal() -> Signal
            = name_of(Signal::Pulse) / name_of(Signal::Poke)
        rule measured_signal() -> Signal
            = name_of(Signal::Current) / name_of(Signal::Z) / name_of(Signal::Bias)

        rule comparison() -> Comparison
            = at_most() { Comparison::AtMost }
            / (symbol(">=") / quiet!{ symbol("≥") }) { Comparison::AtLeast }
            / symbol("<") { Comparison::Below }
            / symbol(">") { Comparison::Above }

        rule at_most() = symbol("<=") / quiet!{ symbol("≤") }

        rule when() -> Condition = word("when") condition:(
            word("feedback") word("on") { Condition::FeedbackOn }
            / word("feedback") word("off") { Condition::FeedbackOff }
            / bound:bound(<planned_signal()>) { Condition::Bound(bound) }
        ) { condition }

        rule pace() -> Pace
            = limit:any_quantity(&[Unit::Volts, Unit::VoltsPerSecond], Place::Positive) pace:(
                given((limit.unit == Unit::Volts)) word("per") word("step") {
                    Pace::Step(Volts(limit.value))
                }
                / given((limit.unit != Unit::Volts)) { Pace::Rate(VoltsPerSecond(limit.value)) }
            ) { pace }
            / _ pace:expected!(Terminal::Quantity(Unit::VoltsPerSecond).label()) { pace }

        rule need() -> Need
            = word("approval") { Need::Approval } / word("withdrawn") { Need::Withdrawn }

        rule response() -> Response
            = word("withdraw") { Response::Withdraw }
            / word("stop") { Response::Stop }
            / word("alert") { Response::Alert }

        // No rule can name a withdrawal.
        rule kind() -> ActionKind
            = placed_kind()
            / name_of(ActionKind::Bias) / name_of(ActionKind::Setpoint) / name_of(ActionKind::Frame)
            / name_of(ActionKind::Coarse) / name_of(ActionKind::Approach)
            / word("feedback") word("off") { ActionKind::FeedbackOff }

        rule placed_kind() -> ActionKind
            = name_of(ActionKind::Scan) / name_of(ActionKind::Spectrum) / name_of(ActionKind::Move)
            / name_of(ActionKind::Pulse) / name_of(ActionKind::Poke)

        rule wrappable() -> ActionKind
            = name_of(ActionKind::Bias) / name_of(ActionKind::Move) / name_of(ActionKind::Pulse)
            / name_of(ActionKind::Poke)

        // Devices

        rule device_bound(level: rule<Level>) -> DeviceBound
            = side:(
                word("device") side:(
                    symbol("|") name:device_name() symbol("|") { (name, true) }
                    / name:device_name() { (name, false) }
                ) { side }
                / quiet!{ name:device_name() given((crate::device::is_plain(&name))) { (name, false) } }
            ) comparison:comparison() level:level() {
                DeviceBound { name: side.0, magnitude: side.1, comparison, level }
            }

        rule device_name() -> String = terminal(Terminal::Word(DEVICE_NAME), <
            name:$(name_part() ("." name_part())?) { name.to_lowercase() }
        >)

        rule name_part()
            = ['a'..='z' | 'A'..='Z'] ['a'..='z' | 'A'..='Z' | '0'..='9' | '-' | '_']*

        rule level() -> Level = amount() / choice:device_name() { Level::Choice(choice) }

        rule amount() -> Level = terminal(Terminal::Word(DEVICE_AMOUNT), <
            number:number()
            unit:(_ !word("then") unit:$([c if spm::device::is_unit_char(c)]+) { unit })? {
                if unit.is_none() {
                    let question = "this number has no unit. Which is it?";
                    reader.complain(number.clone(), Problem::BareNumber, question);
                }
                let value = reader.number(number, Place::Alone);
                Level::Amount(Amount::new(value, unit.unwrap_or_default()))
            }
        >)

        // Values

        rule volts() -> Volts = q:quantity(Unit::Volts, Place::Alone) { Volts(q.value) }
        rule time() -> Seconds = q:quantity(Unit::Seconds, Place::Positive) { Seconds(q.value) }
        rule length() -> Meters = q:quantity(Unit::Meters, Place::Positive) { Meters(q.value) }

        rule lift() -> Meters = q:quantity(Unit::Meters, Place::Alone) { Meters(q.value) }

        rule magnitude(unit: Unit) -> f64 = q:spanned(<quantity(unit, Place::Alone)>) {
            reader.insist(q.0.value >= 0.0, q.1, "this can never be negative");
            q.0.value
        }

        rule point() -> Point
            = x:quantity(Unit::Meters, Place::List) symbol(",") y:quantity(Unit::Meters, Place::List) {
                Point { x: Meters(x.value), y: Meters(y.value) }
            }

        rule quantity(unit: Unit, place: Place) -> Quantity = any_quantity(&[unit], place)

        rule any_quantity(units: &[Unit], place: Place) -> Quantity
            = terminal(Terminal::Quantity(units[0]), <
                number:number() unit:unit()? {
                    reader.quantity(number, unit, units, place)
                }
            >)

        rule factor() -> f64
            = terminal(Terminal::Factor, <at:number() { reader.number(at, Place::Alone) }>)

        rule count() -> u32 = terminal(Terminal::Count, <
            digits:$(digit()+) !['.' | ','] {? digits.parse().or(Err("a smaller number")) }
        >)

        rule number() -> Range<usize>
            = start:position!() (sign() space()*)? "."? digit() (['.' | ',']? digit())*
              (['e' | 'E'] sign()? digit()+)? end:position!() { start..end }

        rule unit() -> Range<usize>
            = _ start:position!() [c if is_unit_char(c)]+ end:position!() { start..end }

        rule sign() = ['+' | '-' | '−' | '–']
        rule digit() = ['0'..='9']

        rule text(stops: &str) -> String = terminal(Terminal::Text, <
            text:$((!comment() [c if (c == '\t' || !c.is_control()) && !stops.contains(c)])+) {
                text.trim_end().to_owned()
            }
        >)

        rule name() -> String = terminal(Terminal::Text, <
            name:("\"" quoted:$([c if c != '"' && !c.is_control()]+) "\"" { quoted }
                  / $([c if is_name_char(c)]+)) { name.to_owned() }
        >)

        // Terminals. Each skips the space before it, and fails under its own label.

        rule terminal<T>(kind: Terminal, pattern: rule<T>) -> T
            = _ value:(quiet!{ pattern() } / expected!(kind.label())) { value }

        rule given(holds: bool) = quiet!{ {? if holds { Ok(()) } else { Err("") } } }

        rule word(word: &'static str) = terminal(Terminal::Word(word), <
            found:$([c if c.is_alphabetic()]+) given((found.eq_ignore_ascii_case(word)))
        >)

        rule symbol(symbol: &'static str) = _ (quiet!{
            found:$([_] [_]*<{symbol.chars().count() - 1}>) given((found.eq_ignore_ascii_case(symbol)))
        } / expected!(symbol))

        rule name_of<T: Copy + Into<&'static str>>(value: T) -> T = word(value.into()) { value }

        rule end() = terminal(Terminal::End, <![_]>)

        rule spanned<T>(pattern: rule<T>) -> (T, Range<usize>)
            = _ start:position!() value:pattern() end:position!() { (value, start..end) }

        // In free text, "frame #3" is no comment.
        rule comment() = "#" !digit()
        rule space() = [c if (c.is_whitespace() && c != '\n') || c == '\u{feff}']
        rule _ = quiet!{ space()* ("#" [^ '\n']*)? }
    }
}

fn is_unit_char(c: char) -> bool {
    c.is_alphabetic() || c == '°' || c == '/'
}

pub struct Failure {
    pub error: Error,
    /// What could have stood at the error's place; empty if a value was at fault.
    pub expected: Vec<Terminal>,
}

pub fn script(source: &str) -> Result<Script, Box<Failure>> {
    parse(source, bench::script)
}

pub fn rule(source: &str) -> Result<Rule, Box<Failure>> {
    parse(source, bench::lone_rule)
}

fn parse<T>(
    source: &str,
    entry: fn(&str, &Reader<'_>) -> Result<T, ParseError<LineCol>>,
) -> Result<T, Box<Failure>> {
    let failure = |error, expected| Box::new(Failure { error, expected });
    if source.len() > MAX_BYTES {
        let message = format!("this is longer than the limit of {MAX_BYTES} bytes");
        return Err(failure(Error::new(source, 0..0, Problem::Value, message), Vec::new()));
    }
    let reader = Reader::new(source);
    let parsed = entry(source, &reader);
    if let Some(complaint) = reader.into_complaint() {
        return Err(failure(complaint, Vec::new()));
    }
    parsed.map_err(|error| {
        let expected: Vec<Terminal> = error.expected.tokens().map(Terminal::labelled).collect();
        failure(Error::unexpected(source, error.location.offset, &expected), expected)
    })
}

impl FromStr for Script {
    type Err = Error;

    fn from_str(source: &str) -> Result<Self, Error> {
        script(source).map_err(|failure| failure.error)
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(source: &str) -> Result<Self, Error> {
        rule(source).map_err(|failure| failure.error)
    }
}
