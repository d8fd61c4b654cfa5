//! The byte stream under lapin, with each message's [`Envelope`] taken out on the way in and put in
//! on the way out. lapin sees only empty keys and no properties.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_compat::Compat;
use async_rs::traits::Reactor;
use async_rs::util::RuntimeParts;
use async_rs::{Runtime, Tokio};
use futures_util::Stream;
use lapin::protocol::{AMQPClass, connection, parse_class};
use lapin::tcp::{AMQPUriTcpExt as _, AsyncTcpStream, OwnedTLSConfig};
use lapin::uri::AMQPUri;
use lapin::{Connection, ConnectionProperties};
use parking_lot::Mutex;
use tokio::io::{
    AsyncBufRead, AsyncBufReadExt as _, AsyncReadExt as _, AsyncWrite, AsyncWriteExt as _,
    BufReader, BufWriter, DuplexStream,
};

use super::envelope::{Envelope, Properties};

const METHOD: u8 = 1;
const CONTENT_HEADER: u8 = 2;
const FRAME_KINDS: [u8; 4] = [METHOD, CONTENT_HEADER, 3, 8];
const PROTOCOL_HEADER_BYTES: u64 = 8;
/// The class, the weight and the body's size come before the properties.
const PROPERTIES_AT: usize = 12;
const BUFFER_BYTES: usize = 256 << 10;

/// The envelopes that bypass lapin. Only one channel of a connection carries messages.
#[derive(Debug, Default)]
pub(super) struct Envelopes {
    /// Each delivery's tag and envelope.
    received: VecDeque<(u64, Envelope)>,
    /// One for each call of `basic_publish`, in order.
    pub to_send: VecDeque<Envelope>,
    /// How RabbitMQ tells one server or cluster from another.
    pub cluster_name: String,
    /// The delivery whose content header comes next.
    arriving: Option<(u64, Vec<u8>)>,
}

/// lapin's timers, with a pipe as the type of its connections.
#[derive(Clone, Debug)]
struct PipeReactor(Tokio);

/// Call it inside a tokio runtime, which then carries the bytes.
pub(super) async fn connect(
    uri: AMQPUri,
    tls: OwnedTLSConfig,
    properties: ConnectionProperties,
    envelopes: Arc<Mutex<Envelopes>>,
) -> lapin::Result<Connection> {
    let socket = uri
        .connect_with_config_async(tls.as_ref(), &Runtime::tokio_current())
        .await?;
    let (ours, theirs) = tokio::io::duplex(BUFFER_BYTES);
    tokio::spawn(async move {
        let (from_server, mut to_server) = tokio::io::split(Compat::new(socket));
        let (mut from_lapin, to_lapin) = tokio::io::split(ours);
        let outward = async {
            tokio::io::copy(
                &mut (&mut from_lapin).take(PROTOCOL_HEADER_BYTES),
                &mut to_server,
            )
            .await?;
            let from_lapin = BufReader::with_capacity(BUFFER_BYTES, from_lapin);
            relay(from_lapin, to_server, |kind, frame| {
                envelopes.lock().put_in(kind, frame)
            })
            .await
        };
        let from_server = BufReader::with_capacity(BUFFER_BYTES, from_server);
        let inward = relay(from_server, to_lapin, |kind, frame| {
            envelopes.lock().take_out(kind, frame)
        });
        // The end of the server's side closes the pipe, which lapin reports.
        tokio::select! {
            _ = inward => {}
            Ok(()) = outward => {}
        }
    });
    let pipe = Mutex::new(Some(Compat::new(theirs)));
    let open = async move |_, _| {
        let pipe = pipe
            .lock()
            .take()
            .ok_or_else(|| io::Error::from(io::ErrorKind::NotConnected))?;
        Ok(AsyncTcpStream::Plain(pipe))
    };
    let runtime = Runtime::new(RuntimeParts::new(
        Tokio::current(),
        PipeReactor(Tokio::current()),
    ));
    Connection::connector(uri, runtime, open, properties).await
}

/// Copies frames, whose payloads `edit` may change. What is not AMQP is left to lapin to refuse.
async fn relay(
    mut from: impl AsyncBufRead + Unpin,
    to: impl AsyncWrite + Unpin,
    edit: impl Fn(u8, &mut Vec<u8>) -> Option<()>,
) -> io::Result<()> {
    let mut to = BufWriter::with_capacity(BUFFER_BYTES, to);
    let mut payload = Vec::new();
    loop {
        if futures_util::FutureExt::now_or_never(from.fill_buf())
            .is_none_or(|ready| !ready.is_ok_and(|it| !it.is_empty()))
        {
            to.flush().await?;
        }
        if !from
            .fill_buf()
            .await?
            .first()
            .is_some_and(|kind| FRAME_KINDS.contains(kind))
        {
            return tokio::io::copy(&mut from, &mut to).await.map(drop);
        }
        let kind = from.read_u8().await?;
        let channel = from.read_u16().await?;
        let size = from.read_u32().await?;
        payload.clear();
        (&mut from)
            .take(size.into())
            .read_to_end(&mut payload)
            .await?;
        let end = from.read_u8().await?;
        edit(kind, &mut payload);
        to.write_u8(kind).await?;
        to.write_u16(channel).await?;
        to.write_u32(payload.len() as u32).await?;
        to.write_all(&payload).await?;
        to.write_u8(end).await?;
    }
}

impl Envelopes {
    /// The envelope of the delivery with that tag.
    pub(crate) fn of_delivery(&mut self, tag: u64) -> Option<Envelope> {
        std::iter::from_fn(|| self.received.pop_front())
            .find_map(|(its, envelope)| (its == tag).then_some(envelope))
    }

    fn take_out(&mut self, kind: u8, payload: &mut Vec<u8>) -> Option<()> {
        match (kind, *payload.first_chunk::<4>()?) {
            // Deliver: the consumer, the tag, a flag, the exchange and the key.
            (METHOD, [0, 60, 0, 60]) => {
                let tag_at = after_text(payload, 4)?;
                let tag = u64::from_be_bytes(*payload.get(tag_at..)?.first_chunk()?);
                let key = payload
                    .get(after_text(payload, tag_at + 9)? + 1..)?
                    .to_vec();
                payload.splice(tag_at + 9.., [0, 0]);
                self.arriving = Some((tag, key));
            }
            // Return: a code, a text, the exchange and the key, which is only shown.
            (METHOD, [0, 60, 0, 50]) => {
                let key_at = after_text(payload, after_text(payload, 6)?)? + 1;
                let key = payload
                    .get_mut(key_at..)
                    .filter(|key| str::from_utf8(key).is_err())?;
                for byte in key.iter_mut().filter(|byte| !byte.is_ascii()) {
                    *byte = b'?';
                }
            }
            (METHOD, [0, 10, 0, 10]) => {
                if let (_, AMQPClass::Connection(connection::AMQPMethod::Start(start))) =
                    parse_class(payload.as_slice()).ok()?
                {
                    self.cluster_name = start
                        .server_properties
                        .inner()
                        .get("cluster_name")?
                        .as_long_string()?
                        .to_string();
                }
            }
            (CONTENT_HEADER, _) if payload.len() >= PROPERTIES_AT => {
                let properties = Properties(payload.splice(PROPERTIES_AT.., [0, 0]).collect());
                let (tag, key) = self.arriving.take()?;
                self.received.push_back((tag, Envelope { key, properties }));
            }
            _ => {}
        }
        Some(())
    }

    fn put_in(&mut self, kind: u8, payload: &mut Vec<u8>) -> Option<()> {
        match (kind, *payload.first_chunk::<4>()?) {
            // Publish: it ends with the length of its empty key, and its flags.
            (METHOD, [0, 60, 0, 40]) => {
                let key = &self.to_send.front()?.key;
                let at = payload.len() - 2;
                payload.splice(
                    at..=at,
                    [key.len() as u8].into_iter().chain(key.iter().copied()),
                );
            }
            (CONTENT_HEADER, _) => {
                drop(payload.splice(PROPERTIES_AT.., self.to_send.pop_front()?.properties.0))
            }
            _ => {}
        }
        Some(())
    }
}

/// Where the text ends whose length is at `at`.
fn after_text(payload: &[u8], at: usize) -> Option<usize> {
    Some(at + 1 + usize::from(*payload.get(at)?))
}

impl Reactor for PipeReactor {
    type TcpStream = Compat<DuplexStream>;
    type Sleep = <Tokio as Reactor>::Sleep;

    #[expect(refining_impl_trait, reason = "an error alone names no type")]
    fn register<H: Read + Write + Send + 'static>(&self, _: H) -> io::Result<Self::TcpStream> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn sleep(&self, time: Duration) -> Self::Sleep {
        self.0.sleep(time)
    }

    fn interval(&self, period: Duration) -> impl Stream<Item = Instant> + Send + 'static {
        self.0.interval(period)
    }

    fn tcp_connect_addr(
        &self,
        _: SocketAddr,
    ) -> impl Future<Output = io::Result<Self::TcpStream>> + Send + 'static {
        std::future::ready(Err(io::ErrorKind::Unsupported.into()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_envelope_is_taken_out_whole(key in proptest::collection::vec(any::<u8>(), 0..=255), properties: Vec<u8>) {
            let mut envelopes = Envelopes::default();
            let start = b"\0\x3c\0\x3c\x01c\0\0\0\0\0\0\0\x07\0";
            let mut deliver = [&start[..], b"\x01x", &[key.len() as u8], &key].concat();
            let mut header = [&[0; PROPERTIES_AT][..], &properties].concat();
            envelopes.take_out(METHOD, &mut deliver);
            envelopes.take_out(CONTENT_HEADER, &mut header);
            prop_assert_eq!((deliver, header), ([&start[..], &[0, 0]].concat(), vec![0; 14]));
            prop_assert_eq!(envelopes.of_delivery(7), Some(Envelope { key, properties: Properties(properties) }));
        }

        #[test]
        fn a_damaged_frame_makes_no_envelope(method in 0..3_usize, rest in proptest::collection::vec(0..12_u8, 0..24)) {
            let mut envelopes = Envelopes::default();
            let start = [[0, 60, 0, 60], [0, 60, 0, 50], [0, 10, 0, 10]][method];
            envelopes.take_out(METHOD, &mut [&start[..], &rest].concat());
            prop_assert!(envelopes.received.is_empty());
        }
    }
}
