//! Single keys in, lines out.

use std::cell::Cell;
use std::io::{self, IsTerminal, Read as _, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use mads_core::Worker;

use crate::rotating_log::RotatingLog;

/// The character that stands for Ctrl-C.
pub const INTERRUPT: char = '\x03';
const ESCAPE: u8 = 0x1b;
const MAX_WAITING_LINES: usize = 16_384;
/// How long the end of the program waits for its output to be read.
const LAST_LINES_TIME: Duration = Duration::from_secs(1);

/// Dropping it puts the terminal back as it was.
pub struct Terminal {
    is_raw: bool,
    /// A thread prints the lines, so that a reader that has stalled never holds up a signal.
    lines: Sender<Line>,
    /// Lines for which there was no room, since the last that was printed.
    skipped: Cell<u64>,
    /// Disconnected once the thread has printed all.
    printed: Receiver<()>,
}

struct Line {
    text: String,
    is_warning: bool,
}

impl Terminal {
    /// Every line also goes to `log`.
    pub fn open(log: Option<RotatingLog>) -> io::Result<Self> {
        let log = log.map(|log| Arc::new(Mutex::new(log)));
        if let Some(log) = &log {
            log_panics(log.clone());
        }
        let (lines, waiting) = crossbeam_channel::bounded(MAX_WAITING_LINES);
        let (done, printed) = crossbeam_channel::bounded(0);
        let print = move |_| {
            for Line { text, is_warning } in waiting {
                if let Some(Ok(mut log)) = log.as_ref().map(|log| log.lock()) {
                    log.write(&text.replace("\r\n", "\n"));
                }
                // A broker whose output is closed goes on serving.
                let _ = if is_warning {
                    io::stderr().write_all(text.as_bytes())
                } else {
                    io::stdout().write_all(text.as_bytes())
                };
            }
            drop::<Sender<()>>(done);
        };
        Worker::spawn("printer", print)?.detach();
        Ok(Self {
            is_raw: false,
            lines,
            skipped: Cell::new(0),
            printed,
        })
    }

    /// Takes over the keyboard, if there is one. The keys come in lower case, and their channel
    /// ends with the terminal.
    pub fn read_keys(&mut self) -> Option<Receiver<char>> {
        self.is_raw = io::stdin().is_terminal() && crossterm::terminal::enable_raw_mode().is_ok();
        let (sender, keys) = self.is_raw.then(|| crossbeam_channel::bounded(0))?;
        // crossterm's own reader spins once the terminal has gone.
        let read = move |_| {
            let mut bytes = [0; 64];
            loop {
                let typed = match io::stdin().read(&mut bytes) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    Ok(0) | Err(_) => return,
                    Ok(count) => &bytes[..count],
                };
                // F1 and F2 send an escape and then P or Q.
                for byte in typed.iter().take_while(|&&byte| byte != ESCAPE) {
                    let _ = sender.send(char::from(byte.to_ascii_lowercase()));
                }
            }
        };
        Worker::spawn("keys", read).ok()?.detach();
        Some(keys)
    }

    /// Ctrl-C is a signal again.
    pub fn release_keys(&mut self) {
        if std::mem::take(&mut self.is_raw) {
            let _ = crossterm::terminal::disable_raw_mode();
        }
    }

    pub fn say(&self, line: &str) {
        self.print(line, false);
    }

    pub fn warn(&self, line: &str) {
        self.print(line, true);
    }

    fn print(&self, line: &str, is_warning: bool) {
        let is_terminal = if is_warning {
            io::stderr().is_terminal()
        } else {
            io::stdout().is_terminal()
        };
        let end = if self.is_raw && is_terminal {
            "\r\n"
        } else {
            "\n"
        };
        let skipped = self.skipped.take();
        let mut text = format!("{line}{end}");
        if skipped > 0 {
            text =
                format!("{skipped} lines were skipped, because the output was not read{end}{text}");
        }
        if self.lines.try_send(Line { text, is_warning }).is_err() {
            self.skipped.set(skipped + 1);
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // Dropping the only sender ends the thread.
        self.lines = crossbeam_channel::bounded(0).0;
        let _ = self.printed.recv_timeout(LAST_LINES_TIME);
        self.release_keys();
    }
}

/// Nobody may be reading the standard error of a broker that has a log.
fn log_panics(log: Arc<Mutex<RotatingLog>>) {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if let Ok(mut log) = log.try_lock() {
            log.write(&format!("{panic}\n"));
        }
        print(panic);
    }));
}
