//! ZMTP's frames (RFC 23): a byte of flags, a length of one or eight bytes, and the body.

pub(crate) const MORE: u8 = 1;
const LONG: u8 = 2;
pub(crate) const COMMAND: u8 = 4;
pub(crate) const KNOWN_FLAGS: u8 = MORE | LONG | COMMAND;
pub(crate) const MAX_HEADER_BYTES: usize = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Header {
    pub flags: u8,
    /// Of the header itself.
    pub length: usize,
    /// Of the body. One that no memory could hold is cut to a size that can still be added to.
    pub size: usize,
}

impl Header {
    /// There is none until all of it has come.
    #[inline]
    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        match *bytes {
            [flags, size, ..] if flags & LONG == 0 => Some(Self {
                flags,
                length: 2,
                size: size.into(),
            }),
            [flags, ref rest @ ..] if flags & LONG != 0 => {
                let size = u64::from_be_bytes(*rest.first_chunk()?).min(usize::MAX as u64 / 4);
                Some(Self {
                    flags,
                    length: MAX_HEADER_BYTES,
                    size: size as usize,
                })
            }
            _ => None,
        }
    }

    /// Of the header and the body.
    pub(crate) fn total(self) -> usize {
        self.length + self.size
    }

    pub(crate) fn has_more(self) -> bool {
        self.flags & MORE != 0
    }

    pub(crate) fn is_command(self) -> bool {
        self.flags & COMMAND != 0
    }
}

pub(crate) fn put_header(out: &mut Vec<u8>, flags: u8, size: usize) {
    match u8::try_from(size) {
        Ok(size) => out.extend_from_slice(&[flags, size]),
        Err(_) => {
            out.push(flags | LONG);
            out.extend_from_slice(&(size as u64).to_be_bytes());
        }
    }
}

pub(crate) fn put_frame(out: &mut Vec<u8>, flags: u8, body: &[u8]) {
    put_header(out, flags, body.len());
    out.extend_from_slice(body);
}

pub(crate) fn put_message(out: &mut Vec<u8>, frames: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let mut frames = frames.into_iter().peekable();
    while let Some(frame) = frames.next() {
        put_frame(
            out,
            if frames.peek().is_some() { MORE } else { 0 },
            frame.as_ref(),
        );
    }
}

/// The whole frames at the start of `bytes`, with their bodies.
pub(crate) fn frames(mut bytes: &[u8]) -> impl Iterator<Item = (Header, &[u8])> + Clone {
    std::iter::from_fn(move || {
        let header = Header::parse(bytes)?;
        let frame = bytes.split_off(..header.total())?;
        Some((header, &frame[header.length..]))
    })
}

/// The whole messages at the start of `bytes`, each as it is on the wire.
pub(crate) fn messages(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let mut length = 0;
        frames(bytes).find(|(header, _)| {
            length += header.total();
            !header.has_more()
        })?;
        bytes.split_off(..length)
    })
}
