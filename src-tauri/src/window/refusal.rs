//! Saying why the window cannot open. Whoever started it from an icon sees no standard error.

use std::time::Duration;

use api::Error;

/// So that a script that started the window still gets its exit code.
const LONGEST_SHOWN: Duration = Duration::from_secs(30);

/// Ends the process with `exit_code` if nobody closes the dialog.
pub fn show_refusal(error: &Error, exit_code: i32) {
    if !super::has_display() {
        return;
    }
    std::thread::spawn(move || {
        std::thread::sleep(LONGEST_SHOWN);
        std::process::exit(exit_code)
    });
    let dialog = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error);
    dialog.set_title("Tipwright cannot start").set_description(&error.message).show();
}
