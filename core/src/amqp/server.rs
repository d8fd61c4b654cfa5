//! A connection to the server of an exchange.

use std::sync::Arc;
use std::time::Duration;

use lapin::options::{ExchangeDeclareOptions, ExchangeDeleteOptions, QueueDeclareOptions};
use lapin::tcp::OwnedTLSConfig;
use lapin::types::FieldTable;
use lapin::{Channel, Connection, ConnectionProperties, ExchangeKind};
use parking_lot::Mutex;
use tokio::runtime::Runtime;

use super::address::short;
use super::error::{RESOURCE_LOCKED, code};
use super::transport::{self, Envelopes};
use super::{AmqpError, Exchange};
use crate::Cancel;

/// A server that has gone silent is given up after two of these.
const HEARTBEAT_SECONDS: u16 = 10;
const CLOSING_TIME: Duration = Duration::from_secs(1);

/// Its calls block, for no longer than the timeout. Its own thread keeps the heartbeat going.
pub(super) struct Server {
    pub exchange: Exchange,
    pub envelopes: Arc<Mutex<Envelopes>>,
    connection: Connection,
    timeout: Duration,
    runtime: Option<Runtime>,
}

/// An exchange that a simulated component has made. One of a run is deleted when this is dropped.
pub struct Declared(Server);

/// Logs in, and looks whether the exchange is there. It changes nothing.
pub(crate) fn check(exchange: &Exchange, timeout: Duration) -> Result<(), AmqpError> {
    Server::connect(exchange, timeout, &Cancel::default())?
        .channel_to_exchange()
        .map(drop)
}

/// An id for the exchange that is the same under every host name of its server.
pub(crate) fn identity(
    exchange: &Exchange,
    timeout: Duration,
    cancel: &Cancel,
) -> Result<String, AmqpError> {
    let server = Server::connect(exchange, timeout, cancel)?;
    let place = (
        &server.envelopes.lock().cluster_name.clone(),
        &exchange.vhost,
        &exchange.name,
    );
    Ok(format!(
        "exchange-{:08x}",
        crc32fast::hash(format!("{place:?}").as_bytes())
    ))
}

/// Two servers can share a cluster name, so this makes a queue on `a` and looks for it on `b`.
pub(crate) fn are_the_same(
    a: &Exchange,
    b: &Exchange,
    timeout: Duration,
    cancel: &Cancel,
) -> Result<bool, AmqpError> {
    if (&a.vhost, &a.name) != (&b.vhost, &b.name) {
        return Ok(false);
    }
    let a = Server::connect(a, timeout, cancel)?;
    let b = Server::connect(b, timeout, cancel)?;
    let here = a.channel()?;
    let there = b.channel()?;
    let own = QueueDeclareOptions::exclusive().auto_delete();
    let Ok(queue) = a.try_call(here.queue_declare("".into(), own, FieldTable::default()))? else {
        // This user may not make queues.
        return Ok(a.envelopes.lock().cluster_name == b.envelopes.lock().cluster_name);
    };
    let passive = QueueDeclareOptions::default().passive();
    let found =
        b.try_call(there.queue_declare(queue.name().clone(), passive, FieldTable::default()))?;
    Ok(found
        .err()
        .is_none_or(|error| code(&error) == Some(RESOURCE_LOCKED)))
}

impl Server {
    pub(super) fn connect(
        exchange: &Exchange,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<Self, AmqpError> {
        let mut uri = exchange.uri()?;
        let tls = OwnedTLSConfig {
            identity: None,
            cert_chain: authorities(exchange)?,
        };
        uri.query.heartbeat = Some(HEARTBEAT_SECONDS);
        uri.query.connection_timeout = u64::try_from(timeout.as_millis()).ok();
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder
            .worker_threads(1)
            .thread_name("amqp")
            .enable_all()
            .build();
        let runtime = runtime.map_err(|error| exchange.unreachable(error))?;
        let envelopes: Arc<Mutex<Envelopes>> = Arc::default();
        let properties = ConnectionProperties::default().with_connection_name("MADS Studio".into());
        let connecting = transport::connect(uri, tls, properties, envelopes.clone());
        let connected = runtime.block_on(async {
            tokio::select! {
                connected = connecting => {
                    connected.map_err(|error| exchange.connecting_error(&error))
                }
                _ = tokio::time::timeout(timeout, cancel.cancelled()) => {
                    Err(exchange.unreachable(no_answer(timeout)))
                }
            }
        });
        match connected {
            Ok(connection) => Ok(Self {
                exchange: exchange.clone(),
                envelopes,
                connection,
                timeout,
                runtime: Some(runtime),
            }),
            Err(error) => {
                // A look-up of the name may still be waiting.
                runtime.shutdown_background();
                Err(error)
            }
        }
    }

    /// There is no result if the time runs out.
    pub(crate) fn wait_for<T>(&self, time: Duration, future: impl Future<Output = T>) -> Option<T> {
        self.runtime
            .as_ref()?
            .block_on(async { tokio::time::timeout(time, future).await.ok() })
    }

    pub(super) fn call<T>(
        &self,
        request: impl Future<Output = lapin::Result<T>>,
    ) -> Result<T, AmqpError> {
        self.try_call(request)?
            .map_err(|error| self.exchange.error(&error))
    }

    /// Leaves the server's refusal to the caller.
    pub(crate) fn try_call<T>(
        &self,
        request: impl Future<Output = lapin::Result<T>>,
    ) -> Result<lapin::Result<T>, AmqpError> {
        self.wait_for(self.timeout, request).ok_or_else(|| {
            let server = self.exchange.server();
            if self.connection.status().blocked() {
                AmqpError::Blocked { server }
            } else {
                self.exchange.lost(no_answer(self.timeout))
            }
        })
    }

    /// A refusal closes the channel that it comes on, so each job has its own.
    pub(super) fn channel(&self) -> Result<Channel, AmqpError> {
        self.call(self.connection.create_channel())
    }

    /// Declares passively. Otherwise it could create the exchange, with flags that conflict with
    /// those of its owners.
    pub(crate) fn channel_to_exchange(&self) -> Result<Channel, AmqpError> {
        self.declare(ExchangeDeclareOptions {
            passive: true,
            ..Default::default()
        })
    }

    fn declare(&self, options: ExchangeDeclareOptions) -> Result<Channel, AmqpError> {
        let channel = self.channel()?;
        let name = short("exchange's name", &self.exchange.name)?;
        self.call(channel.exchange_declare(
            name,
            ExchangeKind::Topic,
            options,
            FieldTable::default(),
        ))?;
        Ok(channel)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // The server handles all that was sent before it agrees to close. No answer means that the
        // server is gone.
        let _ = self.wait_for(CLOSING_TIME, self.connection.close(200, "done".into()));
        self.runtime
            .take()
            .into_iter()
            .for_each(Runtime::shutdown_background);
    }
}

impl Declared {
    /// Declares an exchange as SimCES's components do: auto-delete for a run, otherwise durable.
    /// This is for simulators; an inspector never declares anything.
    pub fn new(exchange: &Exchange, timeout: Duration) -> Result<Self, AmqpError> {
        let server = Server::connect(exchange, timeout, &Cancel::default())?;
        server.declare(ExchangeDeclareOptions {
            durable: !exchange.is_run,
            auto_delete: exchange.is_run,
            ..Default::default()
        })?;
        Ok(Self(server))
    }
}

impl Drop for Declared {
    fn drop(&mut self) {
        let Self(server) = self;
        if server.exchange.is_run
            && let (Ok(channel), Ok(name)) = (
                server.channel(),
                short("exchange's name", &server.exchange.name),
            )
        {
            // The server deletes an exchange that is still in use when its last binding is removed.
            let unused = ExchangeDeleteOptions {
                if_unused: true,
                ..Default::default()
            };
            let _ = server.call(channel.exchange_delete(name, unused));
        }
    }
}

fn no_answer(timeout: Duration) -> String {
    format!("no answer within {} s", timeout.as_secs_f64())
}

/// The text of the exchange's PEM file.
pub(super) fn authorities(exchange: &Exchange) -> Result<Option<String>, AmqpError> {
    let read = |path: &std::path::PathBuf| {
        let text = match std::fs::read(path).map(|bytes| crate::text::to_text(&bytes).into_owned())
        {
            Ok(text) if text.contains("-----BEGIN CERTIFICATE-----") => Ok(text),
            Ok(_) => Err("it has no certificate in PEM form".to_owned()),
            Err(error) => Err(error.to_string()),
        };
        text.map_err(|reason| AmqpError::BadAuthority {
            path: path.display().to_string(),
            reason,
        })
    };
    exchange.ca_file.as_ref().map(read).transpose()
}
