//! How our queue is declared, and told from those of other programs.

use lapin::options::QueueDeclareOptions;
use lapin::types::{AMQPValue, FieldTable, ShortString};

use super::AmqpError;
use super::address::short;
use super::error::{PRECONDITION_FAILED, RESOURCE_LOCKED, code};
use super::server::Server;

/// The most messages that wait for us on the server. Past it, the server drops the oldest.
pub(super) const MAX_QUEUED_MESSAGES: u32 = 1_000_000;
/// The most bytes that wait for us on the server.
pub(super) const MAX_QUEUED_BYTES: u32 = 256 << 20;
const QUORUM: &str = "quorum";
/// A new queue is classic, since a quorum queue drops what is left in it after 20 reads. Earlier
/// releases named no type, so their queues have what was then the server's default.
const TYPES: [Option<&str>; 3] = [Some("classic"), Some(QUORUM), None];

/// A queue of ours, as it was found or made.
pub(super) struct Declaration {
    pub name: ShortString,
    /// How many were waiting in it.
    pub messages: u32,
    pub is_quorum: bool,
}

/// The bounds also tell a named queue of ours from anybody else's: the server refuses to declare
/// one again with other bounds. So they can never change.
pub(super) fn declare(server: &Server) -> Result<Declaration, AmqpError> {
    let name = server.exchange.queue.as_deref().unwrap_or_default();
    let options = match name {
        "" => QueueDeclareOptions::exclusive().auto_delete(),
        _ => QueueDeclareOptions::durable(),
    };
    for kind in TYPES {
        let channel = server.channel()?;
        let declaring =
            channel.queue_declare(short("queue's name", name)?, options, arguments(kind));
        match server.try_call(declaring)? {
            Ok(queue) if queue.consumer_count() > 0 => {
                return Err(AmqpError::QueueInUse(name.to_owned()));
            }
            Ok(queue) => {
                return Ok(Declaration {
                    name: queue.name().clone(),
                    messages: queue.message_count(),
                    is_quorum: kind == Some(QUORUM),
                });
            }
            Err(error) if code(&error) == Some(PRECONDITION_FAILED) => {}
            Err(error) if code(&error) == Some(RESOURCE_LOCKED) => break,
            Err(error) => return Err(server.exchange.error(&error)),
        }
    }
    Err(AmqpError::ForeignQueue(name.to_owned()))
}

fn arguments(kind: Option<&str>) -> FieldTable {
    let mut arguments = FieldTable::default();
    arguments.insert(
        "x-max-length".into(),
        AMQPValue::LongLongInt(MAX_QUEUED_MESSAGES.into()),
    );
    arguments.insert(
        "x-max-length-bytes".into(),
        AMQPValue::LongLongInt(MAX_QUEUED_BYTES.into()),
    );
    if let Some(kind) = kind {
        arguments.insert("x-queue-type".into(), AMQPValue::LongString(kind.into()));
    }
    arguments
}

/// Whether a queue, as the management API lists it, is one of ours.
pub(super) fn is_ours(listed: &serde_json::Value) -> bool {
    let bounds = &listed["arguments"];
    bounds["x-max-length"] == MAX_QUEUED_MESSAGES
        && bounds["x-max-length-bytes"] == MAX_QUEUED_BYTES
}
