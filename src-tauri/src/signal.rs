//! The ways the system asks a program to end: Ctrl-C, a closed terminal, a shutdown.

use std::io;

use api::{NightRequest, Request};
use service::Service;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// Somebody is there, and takes the instrument over.
    CtrlC,
    /// Nobody may be there.
    Closed,
}

impl Ending {
    /// Comes before the shutdown.
    pub async fn announce(self, service: &Service) {
        if self == Self::Closed
            && let Err(error) = service.handle(Request::Night(NightRequest::ParkOnShutdown)).await
        {
            tracing::error!(%error, "unattended work will not be parked");
        }
    }
}

/// Listens from the moment of the call, so that no signal comes too early to be caught.
#[cfg(unix)]
pub fn termination() -> io::Result<impl Future<Output = Ending>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut ctrl_c = signal(SignalKind::interrupt())?;
    let mut kill = signal(SignalKind::terminate())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = ctrl_c.recv() => Ending::CtrlC,
            _ = kill.recv() => Ending::Closed,
            _ = hang_up.recv() => Ending::Closed,
        }
    })
}

/// Windows tells only the window of a logoff or a shutdown.
#[cfg(windows)]
pub fn termination() -> io::Result<impl Future<Output = Ending>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
    let (mut ctrl_c, mut ctrl_break, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    Ok(async move {
        let ending = tokio::select! {
            _ = ctrl_c.recv() => Ending::CtrlC,
            _ = ctrl_break.recv() => Ending::CtrlC,
            _ = close.recv() => Ending::Closed,
        };
        // With nobody listening, a second Ctrl-C would end the program before the tip is safe.
        std::mem::forget((ctrl_c, ctrl_break, close));
        ending
    })
}
