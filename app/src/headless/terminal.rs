//! Single keys in, lines out.

use std::io::{self, IsTerminal, Read as _, Write};

use crossbeam_channel::Receiver;
use mads_core::Worker;

/// The character that stands for Ctrl-C.
pub const INTERRUPT: char = '\x03';
const ESCAPE: u8 = 0x1b;

/// Dropping it puts the terminal back as it was.
#[derive(Default)]
pub struct Terminal {
    is_raw: bool,
}

impl Terminal {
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

    pub fn say(&self, line: &str) {
        self.write(io::stdout(), line);
    }

    pub fn warn(&self, line: &str) {
        self.write(io::stderr(), line);
    }

    fn write(&self, mut out: impl Write + IsTerminal, line: &str) {
        let end = if self.is_raw && out.is_terminal() {
            "\r\n"
        } else {
            "\n"
        };
        // A broker whose output is closed goes on serving.
        let _ = out.write_all(format!("{line}{end}").as_bytes());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.is_raw {
            let _ = crossterm::terminal::disable_raw_mode();
        }
    }
}
