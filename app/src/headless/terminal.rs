//! Single keys in, lines out.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use crossterm::event::{self, Event, KeyCode, KeyEventKind, KeyModifiers};

/// The character that stands for Ctrl-C.
pub const INTERRUPT: char = '\x03';

/// Dropping it puts the terminal back as it was.
#[derive(Default)]
pub struct Terminal {
    is_raw: bool,
}

impl Terminal {
    /// Takes over the keyboard, and returns whether there is one.
    pub fn read_keys(&mut self) -> bool {
        self.is_raw = io::stdin().is_terminal() && crossterm::terminal::enable_raw_mode().is_ok();
        self.is_raw
    }

    /// Waits for a key, in lower case, or for the timeout.
    pub fn key(&mut self, timeout: Duration) -> Option<char> {
        if !self.is_raw {
            std::thread::sleep(timeout);
            return None;
        }
        match event::poll(timeout).and_then(|is_ready| is_ready.then(event::read).transpose()) {
            Ok(Some(Event::Key(key))) if key.kind == KeyEventKind::Press => match key.code {
                KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => {
                    Some(INTERRUPT)
                }
                KeyCode::Char(c) if !key.modifiers.contains(KeyModifiers::CONTROL) => {
                    Some(c.to_ascii_lowercase())
                }
                _ => None,
            },
            Ok(_) => None,
            // The terminal has gone. Asking again would spin.
            Err(_) => {
                *self = Self::default();
                None
            }
        }
    }

    pub fn say(&self, line: &str) {
        self.write(io::stdout(), line);
    }

    pub fn warn(&self, line: &str) {
        self.write(io::stderr(), line);
    }

    fn write(&self, mut out: impl Write + IsTerminal, line: &str) {
        let end: &str = if self.is_raw && out.is_terminal() {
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
