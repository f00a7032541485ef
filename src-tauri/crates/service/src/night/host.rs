//! The computer that Tipwright runs on: its notifications, its browser and its sleep.

use std::path::Path;
use std::sync::mpsc;
use std::thread;

const APPLICATION: &str = "Tipwright";

/// Each call may block. An error is the cause, in words.
pub trait Host: Send + Sync {
    fn notify(&self, text: &str) -> Result<(), String>;

    fn show(&self, page: &Path) -> Result<(), String>;

    /// Until the result is dropped.
    fn keep_awake(&self) -> Result<Box<dyn Send>, String>;
}

pub struct Desktop;

impl Host for Desktop {
    fn notify(&self, text: &str) -> Result<(), String> {
        // Freedesktop's notifications take markup, and `<=` is common in rules.
        let body = match cfg!(any(windows, target_os = "macos")) {
            true => text.to_owned(),
            false => text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        };
        let mut notification = notify_rust::Notification::new();
        notification.appname(APPLICATION).summary(APPLICATION).body(&body);
        notification.timeout(notify_rust::Timeout::Never);
        notification.show().map(drop).map_err(|error| error.to_string())
    }

    fn show(&self, page: &Path) -> Result<(), String> {
        opener::open(page).map_err(|error| error.to_string())
    }

    /// Windows ties the request to a thread, so it has one of its own.
    fn keep_awake(&self) -> Result<Box<dyn Send>, String> {
        let ((tell, told), (hold, released)) = (mpsc::channel(), mpsc::channel::<()>());
        thread::spawn(move || {
            let mut request = keepawake::Builder::default();
            request.idle(true).app_name(APPLICATION).reason("A measurement is running");
            let awake = request.create();
            tell.send(awake.as_ref().map(drop).map_err(ToString::to_string)).ok();
            released.recv().ok();
        });
        told.recv().map_err(|error| error.to_string())??;
        Ok(Box::new(hold))
    }
}
