//! Firmware on a line, with the faults that a line can have.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use drivers::serial::{Address, is_a_pause};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use spm::Seconds;

use super::Firmware;

/// How soon a thread notices that it is no longer wanted.
const POLL: Duration = Duration::from_millis(20);
const BETWEEN_PIECES: Duration = Duration::from_millis(3);
const PIECES: usize = 8;
const MOST_INPUT_BYTES: usize = 64 * 1024;

/// What befalls a reply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineFault {
    Late(Seconds),
    /// It comes a few bytes at a time.
    Split,
    Missing,
    /// It comes again after this long.
    Repeated(Seconds),
}

/// Serves until it is dropped.
#[must_use = "the instrument stops when this is dropped"]
pub struct Served<F> {
    address: Address,
    shared: Arc<Mutex<Shared<F>>>,
}

struct Shared<F> {
    firmware: F,
    /// Each with the start of the commands that it befalls, and how many more of them.
    faults: Vec<(String, LineFault, u32)>,
    /// `None` until someone asks, so that a long simulation does not grow.
    heard: Option<Vec<String>>,
}

impl<F: Firmware> Served<F> {
    /// On the loopback address only. Port 0 is any that is free.
    pub fn on_tcp(firmware: F, port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let served = Self::new(firmware, Address::Tcp(listener.local_addr()?.to_string()));
        let shared = Arc::downgrade(&served.shared);
        thread::spawn(move || {
            while shared.strong_count() > 0 {
                let accepted = listener.accept().and_then(|(stream, _)| {
                    stream.set_nonblocking(false)?;
                    stream.set_nodelay(true)?;
                    stream.set_read_timeout(Some(POLL)).map(|()| stream)
                });
                let shared = shared.clone();
                match accepted {
                    Ok(stream) => drop(thread::spawn(move || converse(stream, &shared))),
                    Err(_) => thread::sleep(POLL),
                }
            }
        });
        Ok(served)
    }

    #[cfg(unix)]
    pub fn on_pseudo_terminal(firmware: F) -> io::Result<Self> {
        use serialport::SerialPort;
        let (mut ours, theirs) = serialport::TTYPort::pair()?;
        ours.set_timeout(POLL)?;
        let name = theirs.name().ok_or_else(|| io::Error::other("the terminal has no name"))?;
        let served = Self::new(firmware, Address::Serial(name));
        let shared = Arc::downgrade(&served.shared);
        thread::spawn(move || {
            // Kept open, or the terminal would hang up between two clients.
            let _theirs = theirs;
            converse(ours, &shared);
        });
        Ok(served)
    }

    #[cfg(not(unix))]
    pub fn on_pseudo_terminal(_: F) -> io::Result<Self> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "this system has no pseudo-terminals"))
    }

    fn new(firmware: F, address: Address) -> Self {
        let shared = Shared { firmware, faults: Vec::new(), heard: None };
        Self { address, shared: Arc::new(Mutex::new(shared)) }
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    /// Reaches past the protocol. The instrument stands still meanwhile.
    pub fn firmware(&self) -> MappedMutexGuard<'_, F> {
        MutexGuard::map(self.shared.lock(), |shared| &mut shared.firmware)
    }

    /// Befalls the replies to the next `times` commands that start with `command`.
    pub fn inject(&self, command: &str, fault: LineFault, times: u32) {
        self.shared.lock().faults.push((command.to_owned(), fault, times));
    }

    pub fn clear_faults(&self) {
        self.shared.lock().faults.clear();
    }

    /// The commands since this was first called.
    pub fn heard(&self) -> Vec<String> {
        self.shared.lock().heard.get_or_insert_default().clone()
    }
}

fn converse<F: Firmware>(mut line: impl Read + Write, shared: &Weak<Mutex<Shared<F>>>) {
    if let Err(error) = answer_all(&mut line, shared) {
        tracing::debug!(%error, "a line to a simulated instrument ended");
    }
}

fn answer_all<F: Firmware>(
    line: &mut (impl Read + Write),
    shared: &Weak<Mutex<Shared<F>>>,
) -> io::Result<()> {
    let (mut input, mut last_byte) = (Vec::new(), Instant::now());
    while let Some(shared) = shared.upgrade() {
        let step = shared.lock().step(&mut input, Seconds(last_byte.elapsed().as_secs_f64()));
        drop(shared);
        let outcome = match step {
            Some((step, fault)) => {
                thread::sleep(step.takes.duration());
                send(line, step.reply.as_bytes(), fault)
            }
            None => {
                let mut bytes = [0; 1024];
                match line.read(&mut bytes) {
                    Ok(0) => return Ok(()),
                    Ok(_) if input.len() > MOST_INPUT_BYTES => Err(io::Error::other("no command")),
                    Ok(count) => {
                        last_byte = Instant::now();
                        input.extend(&bytes[..count]);
                        Ok(())
                    }
                    Err(error) => Err(error),
                }
            }
        };
        outcome.or_else(|error| if is_a_pause(&error) { Ok(()) } else { Err(error) })?;
    }
    Ok(())
}

fn send(line: &mut impl Write, reply: &[u8], fault: Option<LineFault>) -> io::Result<()> {
    match fault {
        None => line.write_all(reply),
        Some(LineFault::Missing) => Ok(()),
        Some(LineFault::Late(time)) => {
            thread::sleep(time.duration());
            line.write_all(reply)
        }
        Some(LineFault::Repeated(time)) => {
            line.write_all(reply)?;
            send(line, reply, Some(LineFault::Late(time)))
        }
        Some(LineFault::Split) => reply.chunks(reply.len() / PIECES + 1).try_for_each(|piece| {
            thread::sleep(BETWEEN_PIECES);
            line.write_all(piece)
        }),
    }
}

impl<F: Firmware> Shared<F> {
    fn step(
        &mut self,
        input: &mut Vec<u8>,
        silence: Seconds,
    ) -> Option<(super::Step, Option<LineFault>)> {
        let step = self.firmware.step(input, silence)?;
        self.heard.iter_mut().for_each(|heard| heard.push(step.command.clone()));
        let mut faults = self.faults.iter_mut();
        let due =
            faults.find(|(start, _, left)| *left > 0 && step.command.starts_with(start.as_str()));
        let fault = due.map(|(_, fault, left)| {
            *left -= 1;
            *fault
        });
        Some((step, fault))
    }
}
