//! An open port or socket. Every call blocks, and none for longer than its deadline.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serialport::{DataBits, FlowControl, SerialPort, StopBits};

use super::Address;

const CONNECT_WITHIN: Duration = Duration::from_secs(3);
const WRITE_WITHIN: Duration = Duration::from_secs(1);
/// A read waits this long at a stretch. The timeout is set once, since setting it is slow on
/// some adapters.
const READ_SLICE: Duration = Duration::from_millis(20);
const LISTEN_EVERY: Duration = Duration::from_millis(1);
/// Room for a scan line of 2048 numbers.
const LONGEST_LINE: usize = 64 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LineSettings {
    pub baud: u32,
    pub data_bits: u8,
    pub parity: Parity,
    pub stop_bits: u8,
    /// RTS/CTS handshaking.
    pub handshake: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Parity {
    None,
    Odd,
    Even,
}

impl Default for LineSettings {
    fn default() -> Self {
        Self { baud: 9600, data_bits: 8, parity: Parity::None, stop_bits: 1, handshake: false }
    }
}

impl LineSettings {
    pub(crate) fn builder(self, port: &str) -> Result<serialport::SerialPortBuilder, &'static str> {
        if self.baud == 0 {
            return Err("`baud` must be above zero");
        }
        Ok(serialport::new(port, self.baud)
            .data_bits(DataBits::try_from(self.data_bits).or(Err("`data_bits` is 5 to 8"))?)
            .stop_bits(StopBits::try_from(self.stop_bits).or(Err("`stop_bits` is 1 or 2"))?)
            .parity(match self.parity {
                Parity::None => serialport::Parity::None,
                Parity::Odd => serialport::Parity::Odd,
                Parity::Even => serialport::Parity::Even,
            })
            .flow_control(if self.handshake { FlowControl::Hardware } else { FlowControl::None })
            // Linux raises it unasked and Windows does not, and some USB boards wait for it.
            .dtr_on_open(true)
            .timeout(READ_SLICE))
    }

    /// The port is ours alone until it is closed, however the process ends.
    fn open(self, port: &str) -> io::Result<Box<dyn SerialPort>> {
        self.builder(port).map_err(io::Error::other)?.open().map_err(|error| {
            let advice = match error.kind() {
                // On Windows this stands for a port that does not exist, too.
                serialport::ErrorKind::NoDevice => {
                    "Another program, or another Tipwright, may have it open. \
                     `tipwright ports` lists the ports"
                }
                serialport::ErrorKind::Io(ErrorKind::PermissionDenied) => {
                    "Your account needs access to it (on Linux, the `dialout` or `uucp` group)"
                }
                _ => "`tipwright ports` lists the ports",
            };
            io::Error::other(format!("{error}. {advice}"))
        })
    }
}

trait Duplex: Read + Write + Send {
    /// Whether a read would return at once.
    fn has_news(&self) -> io::Result<bool>;
}

impl Duplex for Box<dyn SerialPort> {
    fn has_news(&self) -> io::Result<bool> {
        Ok(self.bytes_to_read()? > 0)
    }
}

impl Duplex for TcpStream {
    fn has_news(&self) -> io::Result<bool> {
        self.set_nonblocking(true)?;
        let peeked = self.peek(&mut [0]);
        self.set_nonblocking(false)?;
        Ok(!peeked.is_err_and(|error| is_a_pause(&error)))
    }
}

pub struct Wire {
    stream: Box<dyn Duplex>,
    /// Received, and not yet handed out as a line.
    pending: Vec<u8>,
}

impl Wire {
    pub fn open(address: &Address, settings: LineSettings) -> io::Result<Self> {
        let stream: Box<dyn Duplex> = match address {
            Address::Serial(port) => Box::new(settings.open(port)?),
            Address::Tcp(place) => Box::new(connect(place)?),
        };
        Ok(Self { stream, pending: Vec::new() })
    }

    /// In one write, as far as the system takes it so.
    pub fn send(&mut self, text: &str) -> io::Result<()> {
        let (mut rest, deadline) = (text.as_bytes(), Instant::now() + WRITE_WITHIN);
        while !rest.is_empty() {
            match self.stream.write(rest) {
                Ok(count @ 1..) => rest = &rest[count..],
                Err(error) if !is_a_pause(&error) => return Err(error),
                _ if Instant::now() >= deadline => {
                    return Err(io::Error::other("it takes no more bytes"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The next line without its `end`, or `None` if it is not whole by the deadline.
    pub fn line(&mut self, end: &str, deadline: Instant) -> io::Result<Option<String>> {
        // Checked first, so that a device that never stops talking cannot hold its caller.
        while Instant::now() < deadline {
            let found = self.pending.windows(end.len()).position(|bytes| bytes == end.as_bytes());
            if let Some(length) = found {
                let line = String::from_utf8_lossy(&self.pending[..length]).into_owned();
                self.pending.drain(..length + end.len());
                return Ok(Some(line));
            }
            self.receive()?;
        }
        Ok(None)
    }

    /// Whether nothing but line ends is waiting, or arrives within `time`.
    pub fn is_silent(&mut self, time: Duration) -> io::Result<bool> {
        let deadline = Instant::now() + time;
        while self.pending.trim_ascii().is_empty() {
            if self.stream.has_news()? {
                self.receive()?;
            } else if Instant::now() < deadline {
                std::thread::sleep(LISTEN_EVERY);
            } else {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Throws away all that has arrived, and all that does within `time`.
    pub fn discard(&mut self, time: Duration) -> io::Result<()> {
        let deadline = Instant::now() + time;
        self.pending.clear();
        while Instant::now() < deadline {
            self.receive()?;
            self.pending.clear();
        }
        Ok(())
    }

    fn receive(&mut self) -> io::Result<()> {
        if self.pending.len() > LONGEST_LINE {
            return Err(io::Error::other("it sent a line without end"));
        }
        let mut bytes = [0; 4096];
        match self.stream.read(&mut bytes) {
            Ok(0) => return Err(io::Error::other("it closed the connection")),
            Ok(count) => self.pending.extend(&bytes[..count]),
            Err(error) if is_a_pause(&error) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// Whether a read or a write only ran out of time, and may be tried again.
pub fn is_a_pause(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

fn connect(place: &str) -> io::Result<TcpStream> {
    let mut outcome = Err(io::Error::other("the name stands for no address"));
    for socket in place.to_socket_addrs()? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&socket, CONNECT_WITHIN));
    }
    let stream = outcome?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(READ_SLICE))?;
    stream.set_write_timeout(Some(READ_SLICE))?;
    Ok(stream)
}
