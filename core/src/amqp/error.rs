//! What can go wrong with an exchange, in words that name the cause.

use lapin::ErrorKind;

use super::Exchange;
use crate::topic::Topic;

pub(super) const ACCESS_REFUSED: u16 = 403;
pub(super) const NOT_FOUND: u16 = 404;
pub(super) const RESOURCE_LOCKED: u16 = 405;
pub(super) const PRECONDITION_FAILED: u16 = 406;
const NOT_ALLOWED: u16 = 530;

/// Why an exchange cannot be used. None of these holds a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum AmqpError {
    #[error("not the address of an exchange: {0}")]
    BadAddress(&'static str),
    #[error("the {what} may have at most 255 bytes and no NUL, and this one has {bytes} bytes")]
    BadName { what: &'static str, bytes: usize },
    #[error("cannot use the authority's certificate {path}: {reason}")]
    BadAuthority { path: String, reason: String },
    #[error("cannot connect to {server}: {reason}")]
    Unreachable { server: String, reason: String },
    #[error("{server} refused the user {user:?} or its password")]
    Login { server: String, user: String },
    #[error("{server} has no virtual host (vhost) {vhost:?}, or none that {user:?} may use")]
    Vhost {
        server: String,
        vhost: String,
        user: String,
    },
    #[error("there is no exchange {name:?} in the virtual host {vhost:?}")]
    NoExchange { name: String, vhost: String },
    #[error(
        "the queue {0:?} has another consumer, whose messages would be taken: choose another name"
    )]
    QueueInUse(String),
    #[error(
        "the queue {0:?} was made by another program, whose messages would be taken: choose \
         another name"
    )]
    ForeignQueue(String),
    #[error("the server refused: {0}")]
    Refused(String),
    #[error("the server refused a message: {0}")]
    BadMessage(String),
    #[error("{server} takes no messages for now: it is short of memory or disk space")]
    Blocked { server: String },
    #[error(
        "the queue {queue:?} is blocked by messages that earlier bindings brought, such as on \
         {key:?}: ask for those too, or use another queue"
    )]
    Blocking { queue: String, key: Topic },
    #[error(
        "the server has kept as much as it may for a result that is written only at the end, so \
         this one ends here. The rest stays in the queue {queue:?}"
    )]
    HoldsTooMuch { queue: String },
    #[error("the connection to {server} was lost: {reason}")]
    Lost { server: String, reason: String },
    #[error("cannot use the management API at {url}: {reason}")]
    Management { url: String, reason: String },
    #[error(
        "the management API at {url} refused the user {user:?}. It needs the right password, and a \
         tag, as from `rabbitmqctl set_user_tags USER management`"
    )]
    NoManagementRight { url: String, user: String },
    #[error("it is not known where the exchange {exchange:?} sends it: {reason}")]
    UnknownRoute { exchange: String, reason: String },
}

/// The server's reply code, if it gave one.
pub(super) fn code(error: &lapin::Error) -> Option<u16> {
    match error.kind() {
        ErrorKind::ProtocolError(reply) => Some(reply.get_id()),
        _ => None,
    }
}

fn reason(error: &lapin::Error) -> String {
    match error.kind() {
        ErrorKind::ProtocolError(reply) => crate::text::printable(reply.get_message().as_str()),
        ErrorKind::IOError(cause) => cause.to_string(),
        ErrorKind::ParsingError(_) | ErrorKind::InvalidProtocolVersion(_) => {
            "it does not speak AMQP 0-9-1 there, or wants amqps://".to_owned()
        }
        _ => error.to_string(),
    }
}

impl Exchange {
    pub(super) fn unreachable(&self, reason: impl ToString) -> AmqpError {
        AmqpError::Unreachable {
            server: self.server(),
            reason: reason.to_string(),
        }
    }

    pub(super) fn lost(&self, reason: impl ToString) -> AmqpError {
        AmqpError::Lost {
            server: self.server(),
            reason: reason.to_string(),
        }
    }

    pub(super) fn connecting_error(&self, error: &lapin::Error) -> AmqpError {
        let server = self.server();
        let user = self.user.clone();
        match code(error) {
            Some(ACCESS_REFUSED) => AmqpError::Login { server, user },
            Some(NOT_ALLOWED) => AmqpError::Vhost {
                server,
                user,
                vhost: self.vhost.clone(),
            },
            _ => self.unreachable(reason(error)),
        }
    }

    /// For an error once the connection is open.
    pub(super) fn error(&self, error: &lapin::Error) -> AmqpError {
        match code(error) {
            Some(NOT_FOUND) if reason(error).contains("no exchange") => AmqpError::NoExchange {
                name: self.name.clone(),
                vhost: self.vhost.clone(),
            },
            Some(PRECONDITION_FAILED) => AmqpError::BadMessage(reason(error)),
            Some(_) if error.is_amqp_soft_error() => AmqpError::Refused(reason(error)),
            _ => self.lost(reason(error)),
        }
    }
}
