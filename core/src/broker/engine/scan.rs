//! Finds a publisher's messages in the bytes that were read, without copying them.

use std::ops::Range;

use crate::broker::Count;
use crate::zmtp::frame::{Header, KNOWN_FLAGS};

/// No command that a peer has reason to send is longer.
pub(super) const MAX_COMMAND_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Limits {
    /// For the body of a frame.
    pub frame: usize,
    /// For a message as it is on the wire.
    pub message: usize,
}

/// Which limit a peer has passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Excess {
    Frame,
    Message,
    Command,
}

/// Messages that follow each other, and have one topic.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Span {
    pub range: Range<usize>,
    pub topic: Range<usize>,
    pub count: Count,
}

/// How far into an unfinished message the scan has come, so that no frame is looked at twice.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Scanner {
    /// The whole frames so far, as they are on the wire.
    length: usize,
    /// The bytes in their bodies.
    size: usize,
}

/// What one scan has found. It is used again for the next, to keep its memory.
#[derive(Debug, Default)]
pub(crate) struct Scanned {
    pub spans: Vec<Span>,
    /// The command frames, which were taken out from among the others.
    pub commands: Vec<u8>,
    /// Where the last whole message ends.
    pub complete: usize,
    /// Where the bytes end, now that the commands are out.
    pub filled: usize,
    /// The frame that has not all come yet: its header, and how many bytes it lacks.
    pub unfinished: Option<(Header, usize)>,
}

impl Limits {
    pub(super) const NONE: Self = Self {
        frame: usize::MAX,
        message: usize::MAX,
    };

    /// `earlier` is the length of the message before this frame.
    #[inline]
    pub(super) fn check(&self, header: Header, earlier: usize) -> Result<(), Excess> {
        if header.size > self.frame {
            Err(Excess::Frame)
        } else if earlier + header.total() > self.message {
            Err(Excess::Message)
        } else {
            Ok(())
        }
    }
}

impl Scanner {
    /// `bytes` begin with the message that the last scan left unfinished. The messages before one
    /// that is too large are still found.
    pub(crate) fn scan(
        &mut self,
        bytes: &mut [u8],
        limits: &Limits,
        found: &mut Scanned,
    ) -> Result<(), Excess> {
        found.spans.clear();
        found.commands.clear();
        found.unfinished = None;
        // The frames are read at `from`, and belong at `to`. The two differ after a command.
        let mut start = 0;
        let mut from = self.length;
        let mut to = self.length;
        let mut size = self.size;
        let mut outcome = Ok(());
        while let Some(header) = Header::parse(&bytes[from..]) {
            outcome = if header.is_command() {
                check_command(header)
            } else {
                limits.check(header, to - start)
            };
            if outcome.is_err() {
                break;
            }
            let end = from + header.total();
            if end > bytes.len() {
                found.unfinished = Some((header, end - bytes.len()));
                break;
            }
            // libzmq ignores unknown flags, and another subscriber might not.
            if header.flags & !KNOWN_FLAGS != 0 {
                bytes[from] &= KNOWN_FLAGS;
            }
            // libzmq sends a PING even between the frames of a message.
            if header.is_command() {
                found.commands.extend_from_slice(&bytes[from..end]);
                from = end;
                continue;
            }
            if from != to {
                bytes.copy_within(from..end, to);
            }
            from = end;
            to += header.total();
            size += header.size;
            if !header.has_more() {
                found.add(bytes, start..to, size);
                start = to;
                size = 0;
            }
        }
        if from != to {
            bytes.copy_within(from.., to);
        }
        found.complete = start;
        found.filled = bytes.len() - (from - to);
        *self = Self {
            length: to - start,
            size,
        };
        outcome
    }
}

impl Scanned {
    /// For whole messages that were checked before, or that the broker has made itself.
    pub(super) fn of(bytes: &mut [u8]) -> Self {
        let mut found = Self::default();
        let _within_no_limits = Scanner::default().scan(bytes, &Limits::NONE, &mut found);
        found
    }

    #[inline]
    fn add(&mut self, bytes: &[u8], range: Range<usize>, size: usize) {
        let first = Header::parse(&bytes[range.start..]);
        let topic = first.map_or(0..0, |it| range.start + it.length..range.start + it.total());
        let count = Count::one(size);
        match self.spans.last_mut() {
            Some(last) if bytes[last.topic.clone()] == bytes[topic.clone()] => {
                last.range.end = range.end;
                last.count += count;
            }
            _ => self.spans.push(Span {
                range,
                topic,
                count,
            }),
        }
    }
}

fn check_command(header: Header) -> Result<(), Excess> {
    if header.size > MAX_COMMAND_BYTES {
        Err(Excess::Command)
    } else {
        Ok(())
    }
}
