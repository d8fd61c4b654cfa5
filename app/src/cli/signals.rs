//! The one way in which a program ends on a signal.

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use mads_core::Cancel;

/// The exit code of a program that is interrupted twice.
const INTERRUPTED: i32 = 130;
/// `timeout` sends its signal twice, and so do wrappers that pass on a terminal's Ctrl-C. Within
/// this time, that counts as once.
const ECHO: Duration = Duration::from_millis(300);

/// Whether the next Ctrl-C or SIGTERM skips the clean end.
static ENDS_AT_ONCE: AtomicBool = AtomicBool::new(false);
static FIRST_SIGNAL_AT: OnceLock<Instant> = OnceLock::new();

/// Cancels `stop` at Ctrl-C, at SIGTERM, and when the terminal closes. A second Ctrl-C or SIGTERM
/// kills the processes of its plan, and ends the program at once. Call it once in a program.
pub fn stop_on_signals(stop: &Cancel) -> io::Result<()> {
    let on_hang_up = stop.clone();
    listen(stop.clone(), move || on_hang_up.cancel())
}

/// The same for a service, which does not depend on a terminal and so gives SIGHUP another meaning.
#[cfg(unix)]
pub fn listen(stop: Cancel, on_hang_up: impl Fn() + Send + 'static) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let hang_up = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    let mut signals =
        signal_hook::iterator::Signals::new([SIGINT, SIGTERM].into_iter().chain(hang_up))?;
    let watch = move |_| {
        for signal in signals.forever() {
            // SIGHUP never forces an exit, because a closing terminal can send it twice.
            if signal == SIGHUP {
                on_hang_up();
            } else {
                interrupt(&stop);
            }
        }
    };
    mads_core::Worker::spawn("signals", watch)?.detach();
    Ok(())
}

/// Windows has Ctrl-C and Ctrl-Break only. signal-hook's way crashes under Wine.
#[cfg(windows)]
pub fn listen(stop: Cancel, _on_hang_up: impl Fn() + Send + 'static) -> io::Result<()> {
    ctrlc::set_handler(move || interrupt(&stop)).map_err(io::Error::other)
}

/// For when nothing is left to close cleanly, or the end has begun in another way.
pub fn end_at_the_next_signal() {
    ENDS_AT_ONCE.store(true, Relaxed);
}

fn interrupt(stop: &Cancel) {
    if FIRST_SIGNAL_AT.get().is_some_and(|it| it.elapsed() < ECHO) {
        return;
    }
    FIRST_SIGNAL_AT.get_or_init(Instant::now);
    if ENDS_AT_ONCE.swap(true, Relaxed) {
        mads_core::plan::kill_processes();
        std::process::exit(INTERRUPTED);
    }
    stop.cancel();
}

/// `nohup` starts a program with SIGHUP ignored, and installing a handler would undo that.
#[cfg(unix)]
#[expect(unsafe_code, reason = "signal-hook cannot ask")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
