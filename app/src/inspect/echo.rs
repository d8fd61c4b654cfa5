//! `mads-inspect echo`.

use std::io::{self, BufWriter, Write as _};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use mads_core::source::{Address, Stream};
use mads_core::topic::{Subscription, Syntax, Topic};
use mads_core::wire::{self, Decoded, Format, Message};
use mads_core::{Value, printable};

use super::Common;
use crate::{cli, units};

/// How often the signals and the clock are looked at.
const GLANCE: Duration = Duration::from_millis(50);
/// How much of an undecodable frame is shown to a person.
const SHOWN_BYTES: usize = 64;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The network to listen to
    source: Address,

    /// A prefix, or a pattern with + and #; repeat it for several [default: everything]
    #[arg(long, value_name = "SUBSCRIPTION")]
    topic: Vec<String>,

    /// Stop after this many messages
    #[arg(short = 'n', long, value_name = "COUNT")]
    count: Option<usize>,

    /// Stop after this long
    #[arg(long, value_name = "S", value_parser = super::seconds)]
    seconds: Option<Duration>,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let subscriptions: Vec<Subscription> = args
        .topic
        .iter()
        .map(|text| Subscription::new(Syntax::Mads, text))
        .collect();
    let (inlet, stream) = Stream::lossless();
    let subscriber = common
        .join(&args.source)?
        .subscribe(&subscriptions, inlet)?;
    let should_stop = cli::stop_flag()?;

    let mut out = BufWriter::new(io::stdout().lock());
    let mut left: usize = args.count.unwrap_or(usize::MAX);
    let mut was_connected: bool = true;
    let mut listening = Some(subscriber);
    let start: Instant = Instant::now();
    while left > 0 && !should_stop.load(Ordering::Relaxed) {
        // When the time is up, what has already arrived is still printed.
        listening.take_if(|_| args.seconds.is_some_and(|limit| start.elapsed() >= limit));
        let messages: Vec<Message> = stream.receive(GLANCE);
        match &listening {
            None if messages.is_empty() => break,
            Some(subscriber) if subscriber.is_connected() != was_connected => {
                was_connected = !was_connected;
                cli::complain(if was_connected {
                    "The broker is back."
                } else {
                    "The broker has gone; waiting for it."
                });
            }
            _ => {}
        }
        for message in messages.iter().take(left) {
            let describe = if common.json { json_line } else { plain_line };
            writeln!(
                out,
                "{}",
                printable(&describe(message, wire::decode(message)))
            )?;
            left -= 1;
        }
        out.flush()?;
    }
    Ok(())
}

fn json_line(message: &Message, decoded: Decoded) -> String {
    let format: &str = match decoded.format {
        Format::Json => "json",
        Format::MsgPack => "msgpack",
        _ => "raw",
    };
    let mut entries: Vec<(&str, Value)> = vec![
        (
            "topic",
            Value::Text(Topic::from(message.topic()).to_string()),
        ),
        ("time", message.received_at().into()),
        ("format", format.into()),
        ("compressed", Value::Bool(decoded.compressed)),
    ];
    match decoded.payload {
        Ok(payload) => entries.push(("payload", payload)),
        Err(error) => {
            let frames = message
                .frames()
                .skip(1)
                .map(|frame| Value::Text(units::hex(frame, "")));
            entries.push(("payload", Value::Array(frames.collect())));
            entries.push(("error", Value::Text(error.to_string())));
        }
    }
    entries.extend(
        decoded
            .blob_bytes
            .map(|bytes| ("blob_bytes", Value::Integer(bytes as i128))),
    );
    Value::object(entries).to_string()
}

fn plain_line(message: &Message, decoded: Decoded) -> String {
    let time: String = units::local_time(message.received_at(), "%H:%M:%S%.3f");
    let frame = |bytes: &[u8]| match bytes.split_at_checked(SHOWN_BYTES) {
        Some((shown, rest)) if !rest.is_empty() => {
            format!(" [{} and {} more]", units::hex(shown, " "), rest.len())
        }
        _ => format!(" [{}]", units::hex(bytes, " ")),
    };
    let body: String = match (decoded.payload, decoded.blob_bytes) {
        (Ok(payload), None) => payload.to_string(),
        (Ok(payload), Some(bytes)) => {
            format!("{payload} with a blob of {}", units::bytes(bytes as f64))
        }
        (Err(error), _) => format!(
            "({error}){}",
            message.frames().skip(1).map(frame).collect::<String>()
        ),
    };
    format!("{time}  {}  {body}", Topic::from(message.topic()))
}
