//! A text file in any encoding that spreadsheets write, read as UTF-8 with `\n` after each line.

use std::fs::File;
use std::io::{self, BufRead, Read};

use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

const CHUNK_BYTES: u64 = 64 << 10;

pub(super) struct Text {
    file: File,
    size: u64,
    consumed: u64,
    /// There is none while all has been ASCII.
    decoder: Option<Decoder>,
    raw: Vec<u8>,
    decoded: String,
    /// How much of `decoded` has been handed out.
    taken: usize,
    follows_return: bool,
    is_binary: bool,
}

impl Text {
    pub(super) fn new(file: File) -> io::Result<Self> {
        Ok(Self {
            size: file.metadata()?.len(),
            file,
            consumed: 0,
            decoder: None,
            raw: Vec::new(),
            decoded: String::new(),
            taken: 0,
            follows_return: false,
            is_binary: false,
        })
    }

    pub(super) fn progress(&self) -> f64 {
        self.consumed as f64 / self.size.max(1) as f64
    }

    /// Returns whether the file had more. One that grows is read as far as it went at the start.
    fn decode_chunk(&mut self) -> io::Result<bool> {
        self.raw.clear();
        let wanted = CHUNK_BYTES.min(self.size - self.consumed);
        (&self.file).take(wanted).read_to_end(&mut self.raw)?;
        let is_first = self.consumed == 0;
        self.consumed += self.raw.len() as u64;
        let is_last = self.consumed == self.size;
        if self.raw.is_empty() {
            return Ok(false);
        }
        if self.decoder.is_none() {
            self.decoder = encoding_of(&self.raw, is_first, is_last)
                .map(Encoding::new_decoder_with_bom_removal);
        }
        self.decoded.clear();
        self.taken = 0;
        match &mut self.decoder {
            Some(decoder) => {
                let most = decoder.max_utf8_buffer_length(self.raw.len());
                self.decoded.reserve(most.unwrap_or_default());
                let _ = decoder.decode_to_string(&self.raw, &mut self.decoded, is_last);
            }
            None => self.decoded += str::from_utf8(&self.raw).map_err(io::Error::other)?,
        }
        if let Some(end) = memchr::memchr(0, self.decoded.as_bytes()) {
            self.decoded.truncate(end);
            self.is_binary = true;
        }
        self.unify_line_ends();
        Ok(true)
    }

    fn unify_line_ends(&mut self) {
        self.taken = usize::from(self.follows_return && self.decoded.starts_with('\n'));
        self.follows_return = self.decoded.ends_with('\r');
        if self.decoded.contains('\r') {
            self.decoded = self.decoded.replace("\r\n", "\n").replace('\r', "\n");
        }
    }
}

/// There is none for ASCII, which could go on in any.
fn encoding_of(bytes: &[u8], is_first: bool, is_last: bool) -> Option<&'static Encoding> {
    match bytes {
        _ if is_first && let Some((encoding, _)) = Encoding::for_bom(bytes) => Some(encoding),
        [1..128, 0, 1..128, 0, ..] if is_first => Some(UTF_16LE),
        [0, 1..128, 0, 1..128, ..] if is_first => Some(UTF_16BE),
        _ if bytes.is_ascii() => None,
        _ => match str::from_utf8(bytes) {
            Err(error) if is_last || error.error_len().is_some() => Some(WINDOWS_1252),
            _ => Some(UTF_8),
        },
    }
}

impl BufRead for Text {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.taken == self.decoded.len() {
            if self.is_binary {
                return Err(io::Error::other("it has a zero byte, so it is not text"));
            } else if !self.decode_chunk()? {
                break;
            }
        }
        Ok(&self.decoded.as_bytes()[self.taken..])
    }

    fn consume(&mut self, count: usize) {
        self.taken += count;
    }
}

impl Read for Text {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}
