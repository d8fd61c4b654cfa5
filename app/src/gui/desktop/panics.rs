//! A panic goes to the log and to a dialog, since standard error may lead nowhere.

use std::backtrace::Backtrace;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::Once;
use std::thread::{self};

use mads_core::Worker;

use super::alert;

/// Call this on the window's thread, whose own panic is left to [`catch`].
pub fn report_from_now(log: Option<PathBuf>) {
    let window = thread::current().id();
    let print = panic::take_hook();
    // A worker that is relaunched may well panic again.
    let first = Once::new();
    panic::set_hook(Box::new(move |info| {
        print(info);
        let current = thread::current();
        let name = current.name().unwrap_or("unnamed");
        log::error!("the thread {name:?} {info}");
        for line in Backtrace::force_capture().to_string().lines() {
            log::error!("{line}");
        }
        log::logger().flush();
        if current.id() != window {
            let cause = info.payload_as_str().unwrap_or(UNKNOWN);
            let text = format!(
                "an internal error in the thread {name:?} ({cause}). Save your work and restart."
            );
            first.call_once(|| alert_aside(text, log.clone()));
        }
    }));
}

const UNKNOWN: &str = "no cause given";

/// The thread that panicked must end without waiting for the user, so that its owner can react.
fn alert_aside(text: String, log: Option<PathBuf>) {
    match Worker::spawn("alert", move |_| alert::show(&text, log.as_deref())) {
        Ok(dialog) => dialog.detach(),
        Err(error) => log::error!("cannot show a dialog: {error}"),
    }
}

/// Turns a panic into its message. What `work` owned is dropped first, which frees the ports.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let cause = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| payload.downcast_ref::<&str>().copied())
            .unwrap_or(UNKNOWN);
        format!("internal error: {cause}")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_its_message() {
        let count = std::hint::black_box(3);
        assert_eq!(catch(|| count), Ok(3));
        assert_eq!(
            catch::<()>(|| panic!("plain")),
            Err("internal error: plain".into())
        );
        assert_eq!(
            catch::<()>(|| panic!("{count} left")),
            Err("internal error: 3 left".into())
        );
    }
}
