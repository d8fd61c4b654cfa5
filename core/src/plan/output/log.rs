//! A process's output on disk: a file of bounded size, and the one before it.
//!
//! A line is its time, a mark and its text, with colours as a terminal takes them.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, Read as _, Seek as _, SeekFrom, Write as _};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::screen::{MAX_BYTES, Screen};
use super::{OutputLine, Style};

pub(super) const MAX_FILE_BYTES: u64 = 512 << 10;
const HEADER: &str = "# Output of a process, version 1\n";
const OUTPUT_MARK: &str = " | ";
const NOTE_MARK: &str = " * ";

#[derive(Debug)]
pub(in crate::plan) struct LogFile {
    path: PathBuf,
    /// What has not been written yet.
    waiting: String,
    /// The latest line's time, and that as text.
    stamp: (f64, String),
}

impl LogFile {
    /// `stem` is its path without the extension.
    pub(in crate::plan) fn at(stem: &Path) -> Self {
        Self {
            path: stem.with_extension("log"),
            waiting: String::new(),
            stamp: (f64::NAN, String::new()),
        }
    }

    pub(in crate::plan) fn add(&mut self, line: &OutputLine) {
        if self.stamp.0 != line.time {
            let time = Timestamp::from_millisecond((line.time * 1e3) as i64).unwrap_or_default();
            self.stamp = (line.time, format!("{time:.3}"));
        }
        self.waiting += &self.stamp.1;
        self.waiting += if line.is_note { NOTE_MARK } else { OUTPUT_MARK };
        let mut done = 0;
        for span in &line.spans {
            let start = usize::from(span.start);
            let _ = write!(self.waiting, "{}{}", &line.text[done..start], span.style);
            done = start;
        }
        self.waiting += &line.text[done..];
        if !line.spans.is_empty() {
            self.waiting += &Style::default().to_string();
        }
        self.waiting.push('\n');
    }

    /// What cannot be written is dropped.
    pub(in crate::plan) fn flush(&mut self) -> io::Result<()> {
        let text = std::mem::take(&mut self.waiting);
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let mut file = File::options().create(true).append(true).open(&self.path)?;
            let mut length = file.metadata()?.len();
            if length == 0 {
                file.write_all(HEADER.as_bytes())?;
                length = HEADER.len() as u64;
            }
            let room = (MAX_FILE_BYTES.saturating_sub(length) as usize).min(rest.len());
            let last_end = rest.as_bytes()[..room].iter().rposition(|&it| it == b'\n');
            let (fitting, others) = rest.split_at(last_end.map_or(0, |at| at + 1));
            file.write_all(fitting.as_bytes())?;
            drop(file);
            rest = others;
            if !rest.is_empty() {
                fs::rename(&self.path, self.older_path())?;
            }
        }
        Ok(())
    }

    /// As much of its end as a screen holds.
    pub(in crate::plan) fn latest(&self) -> String {
        let newer = tail(&self.path, MAX_BYTES).unwrap_or_default();
        let older = tail(&self.older_path(), MAX_BYTES - newer.len()).unwrap_or_default();
        String::from_utf8_lossy(&[older, newer].concat()).into_owned()
    }

    /// Shows stored lines again.
    pub(in crate::plan) fn replay(stored: &str, screen: &mut Screen, revision: &mut u64) {
        for line in stored.lines() {
            let (stamp, rest) = line.split_at(line.find(' ').unwrap_or(0));
            let Ok(time) = stamp.parse::<Timestamp>() else {
                continue;
            };
            let time = time.as_millisecond() as f64 / 1e3;
            if let Some(text) = rest.strip_prefix(OUTPUT_MARK) {
                screen.write(format!("{text}\n").as_bytes(), time, revision, |_| {});
            } else if let Some(text) = rest.strip_prefix(NOTE_MARK) {
                screen.note(text, time, revision, |_| {});
            }
        }
    }

    fn older_path(&self) -> PathBuf {
        self.path.with_extension("older.log")
    }
}

fn tail(path: &Path, count: usize) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    file.seek(SeekFrom::Start(length.saturating_sub(count as u64)))?;
    let mut bytes = Vec::new();
    file.take(count as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}
