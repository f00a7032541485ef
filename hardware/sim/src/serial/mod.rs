//! Simulated instruments that speak over a serial line: a Red Panda STM, a Lake Shore 336 and a
//! Pfeiffer TPG. Each is [`Firmware`] behind a pseudo-terminal or a loopback port.

mod host;
mod lakeshore;
mod red_panda;
mod tpg;

use spm::Seconds;

pub use host::{LineFault, Served};
pub use lakeshore::LakeShore;
pub use red_panda::RedPanda;
pub use tpg::Tpg;

pub trait Firmware: Send + 'static {
    /// Takes one command off the front of `input` and carries it out, if a whole one is there.
    /// `silence` has passed since the last byte came.
    fn step(&mut self, input: &mut Vec<u8>, silence: Seconds) -> Option<Step>;
}

pub struct Step {
    pub command: String,
    /// With its line ends; may be empty.
    pub reply: String,
    /// How long the instrument is deaf before it replies.
    pub takes: Seconds,
}

impl Step {
    fn at_once(command: String, reply: Option<String>) -> Self {
        let reply = reply.map(|line| line + "\r\n").unwrap_or_default();
        Self { command, reply, takes: Seconds(0.0) }
    }
}

/// Takes the first line off `input`, if it is whole.
fn take_line(input: &mut Vec<u8>) -> Option<String> {
    let end = input.iter().position(|&byte| byte == b'\n')?;
    Some(String::from_utf8_lossy(input.drain(..=end).as_slice()).trim().to_owned())
}
