//! `mads-inspect echo`.

use std::io::{self, BufWriter, Write as _};

use mads_core::Value;
use mads_core::text::printable;
use mads_core::topic::Topic;
use mads_core::wire::{self, Decoded, Format, Message};

use super::{Common, listen};
use crate::units;

/// How much of an undecodable frame is shown to a person.
const SHOWN_BYTES: usize = 64;

pub fn run(args: &listen::Args, common: &Common) -> anyhow::Result<()> {
    let mut listener = args.open(&args.request(common)?)?;
    let mut out = BufWriter::new(io::stdout().lock());
    let describe = if common.json { json_line } else { plain_line };
    while let Some(messages) = listener.next()? {
        let lines_of = |messages: &[Message]| {
            let line = |it| printable(&describe(it, wire::decode(it))) + "\n";
            String::from_iter(messages.iter().map(line))
        };
        for lines in wire::side_by_side(&messages, lines_of) {
            out.write_all(lines.as_bytes())?;
        }
        out.flush()?;
        listener.confirm();
    }
    Ok(())
}

fn json_line(message: &Message, decoded: Decoded) -> String {
    let format = match decoded.format {
        Format::Json => "json",
        Format::MsgPack => "msgpack",
        _ => "raw",
    };
    let mut entries = vec![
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
                .parts()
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
    let time = units::local_time(message.received_at(), "%H:%M:%S%.3f");
    let frame = |bytes: &[u8]| match bytes.split_at_checked(SHOWN_BYTES) {
        Some((shown, rest)) if !rest.is_empty() => {
            format!(" [{} and {} more]", units::hex(shown, " "), rest.len())
        }
        _ => format!(" [{}]", units::hex(bytes, " ")),
    };
    let body = match (decoded.payload, decoded.blob_bytes) {
        (Ok(payload), None) => payload.to_string(),
        (Ok(payload), Some(bytes)) => {
            format!("{payload} with a blob of {}", units::bytes(bytes as f64))
        }
        (Err(error), _) => format!(
            "({error}){}",
            message.parts().map(frame).collect::<String>()
        ),
    };
    format!("{time}  {}  {body}", Topic::from(message.topic()))
}
