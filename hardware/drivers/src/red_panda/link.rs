//! Commands to the board, each followed by a request for its status. Every call blocks.

use std::fmt;
use std::io;
use std::time::{Duration, Instant};

use spm::InstrumentError::{self, Unanswered, Unreachable};
use spm::Seconds;

use super::calibration::Spot;
use crate::SIMULATOR_NAME;
use crate::serial::{Address, LineSettings, Wire};

/// The firmware drops this unknown command. Our simulator answers it with its name.
pub const WHO_ARE_YOU: &str = "WHO?";
const STATUS: &str = "GSTS";
/// Answered by one integer, which no other command of ours is.
const MARK: &str = "ADCR";
/// Two at least, since an approach of the firmware's own ends with one integer.
const MARKS: std::ops::Range<usize> = 2..18;
const REPLY_WITHIN: Duration = Duration::from_secs(1);
/// The numbers of marks come round again, so a match counts only if no other reply follows it.
const SILENCE: Duration = Duration::from_millis(50);
/// The firmware gathers all the digits of a number in 32 bits.
const MOST_DIGITS: f64 = 8.0;
const MOST_DECIMALS: f64 = 9.0;
const BAUD: u32 = 115_200;

#[derive(Clone, Copy, Debug)]
pub enum Command {
    Bias(i32),
    X(i32),
    Y(i32),
    Z(i32),
    Motor(i32),
    Gains([f64; 2]),
    /// Also clears the integrator, so Z jumps to the middle of its range.
    Regulate {
        target: i32,
    },
    Hold,
    /// Ends an approach of the firmware's own, and opens the loop.
    Stop,
    /// Goes to `from` under feedback, measures along Y up to `to_y`, and comes back.
    Strip {
        from: Spot,
        to_y: i32,
        pixels: u32,
        samples: u32,
    },
}

/// The board takes any four bytes for a command. Four spaces end a number without its waiting for
/// more digits, and are then dropped as one unknown command; a line end would shift the next one.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Hold => return f.write_str("CCOF"),
            Self::Stop => return f.write_str("STOP"),
            Self::Bias(code) => write!(f, "BIAS {code}"),
            Self::X(code) => write!(f, "DACX {code}"),
            Self::Y(code) => write!(f, "DACY {code}"),
            Self::Z(code) => write!(f, "DACZ {code}"),
            Self::Motor(steps) => write!(f, "MTMV {steps}"),
            Self::Gains([p, i]) => write!(f, "PIDS {} {} 0", gain(p), gain(i)),
            Self::Regulate { target } => write!(f, "CCON {target}"),
            Self::Strip { from: Spot { x, y }, to_y, pixels, samples } => {
                write!(f, "SCST {x} {x} 1 {y} {to_y} {pixels} {samples}")
            }
        }?;
        f.write_str("    ")
    }
}

fn gain(value: f64) -> String {
    let most = 10_f64.powf(MOST_DIGITS) - 1.0;
    let decimals = (MOST_DIGITS - 1.0 - value.abs().log10().floor()).clamp(0.0, MOST_DECIMALS);
    format!("{:.*}", decimals as usize, value.clamp(-most, most))
}

#[derive(Clone, Copy, Debug)]
pub struct Status {
    pub bias: i32,
    pub z: i32,
    pub spot: Spot,
    pub current: i32,
    pub approaching: bool,
    pub regulating: bool,
}

impl Status {
    fn parse(line: &str) -> Option<Self> {
        let numbers: Vec<i64> = line.split(',').map(|it| it.parse().ok()).collect::<Option<_>>()?;
        let [bias, z, x, y, current, _steps, approaching @ 0..=1, regulating @ 0..=1, 0..=1, _ms] =
            numbers[..]
        else {
            return None;
        };
        let code = |number: i64| u16::try_from(number).ok().map(i32::from);
        Some(Self {
            bias: code(bias)?,
            z: code(z)?,
            spot: Spot { x: code(x)?, y: code(y)? },
            current: i16::try_from(current).ok()?.into(),
            approaching: approaching == 1,
            regulating: regulating == 1,
        })
    }
}

pub struct Reply {
    pub status: Status,
    /// What came before the status.
    pub lines: Vec<String>,
}

pub struct Link {
    address: Address,
    wire: Option<Wire>,
    /// No reply is outstanding.
    in_step: bool,
    /// Counts the tries at getting back in step, so that each has its own number of marks.
    tries: usize,
    /// Whether it proved to be our simulator when it was first opened.
    pub simulated: Option<bool>,
}

impl Link {
    pub fn new(port: &str) -> Self {
        let address = Address::Serial(port.to_owned());
        Self { address, wire: None, in_step: false, tries: 0, simulated: None }
    }

    /// `work` is how long the commands should keep the board busy. They are sent even while a reply
    /// is outstanding, so that a withdrawal never waits for one.
    pub fn exchange(
        &mut self,
        commands: &[Command],
        work: Seconds,
    ) -> Result<Reply, InstrumentError> {
        if self.wire.is_none() {
            self.open()?;
        }
        let text: String = commands.iter().map(Command::to_string).collect();
        let within = REPLY_WITHIN + work.duration() * 3;
        let problem = match self.converse(&text, within) {
            Ok(Ok(reply)) => return Ok(reply),
            Ok(Err(_)) => format!("no answer within {:.2}", Seconds(within.as_secs_f64())),
            Err(error) => {
                self.wire = None;
                error.to_string()
            }
        };
        Err(Unanswered(format!("{}: {problem}", self.address)))
    }

    /// Nothing is written to what does not answer as a Red Panda, or as the one it was before.
    fn open(&mut self) -> Result<(), InstrumentError> {
        let settings = LineSettings { baud: BAUD, ..LineSettings::default() };
        let opened = Wire::open(&self.address, settings);
        let cannot_open = |error| Unreachable(format!("cannot open {}: {error}", self.address));
        (self.wire, self.in_step) = (Some(opened.map_err(cannot_open)?), false);
        let greeting = match self.converse("", REPLY_WITHIN) {
            Ok(Ok(_)) => self.converse(WHO_ARE_YOU, REPLY_WITHIN),
            trouble => trouble,
        };
        let problem = match greeting {
            Ok(Ok(Reply { lines, .. })) => {
                let simulated = lines.iter().any(|line| line == SIMULATOR_NAME);
                if *self.simulated.get_or_insert(simulated) == simulated {
                    return Ok(());
                }
                "it is no longer the same instrument".to_owned()
            }
            Ok(Err(Some(line))) => format!("it is no Red Panda: its status was {line:.60}"),
            Ok(Err(None)) => "no Red Panda answers there".to_owned(),
            Err(error) => error.to_string(),
        };
        self.wire = None;
        Err(Unreachable(format!("{}: {problem}", self.address)))
    }

    /// The inner error is a timeout, with the last line that did come. Replies do not name their
    /// request, so after one the status counts only if it follows this very request's marks.
    fn converse(
        &mut self,
        text: &str,
        within: Duration,
    ) -> io::Result<Result<Reply, Option<String>>> {
        let wire = self.wire.as_mut().ok_or(io::ErrorKind::NotConnected)?;
        let in_step = std::mem::take(&mut self.in_step) && wire.is_silent(Duration::ZERO)?;
        let marks = (!in_step).then(|| {
            self.tries += 1;
            MARKS.start + self.tries % MARKS.len()
        });
        wire.send(&format!("{text}{}{STATUS}", MARK.repeat(marks.unwrap_or(0))))?;
        let (deadline, mut lines) = (Instant::now() + within, Vec::<String>::new());
        while let Some(line) = wire.line("\r\n", deadline)? {
            let Some(status) = Status::parse(&line) else {
                lines.push(line);
                continue;
            };
            let seen = lines.iter().rev().take_while(|line| line.parse::<i16>().is_ok()).count();
            let is_ours = match marks {
                Some(marks) => marks == seen && wire.is_silent(SILENCE)?,
                None => seen < MARKS.start,
            };
            if marks.is_some() || !is_ours {
                lines.clear();
            }
            if is_ours {
                self.in_step = true;
                return Ok(Ok(Reply { status, lines }));
            }
        }
        Ok(Err(lines.pop().map(|line| format!("{line:?}"))))
    }
}
