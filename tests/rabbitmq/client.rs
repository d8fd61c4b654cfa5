//! Somebody else on the server, who owns an exchange and uses lapin directly.

use lapin::options::*;
use lapin::types::{AMQPValue, FieldTable};
use lapin::{
    BasicProperties, Channel, Confirmation, Connection, ConnectionProperties, ExchangeKind,
};
use tokio::runtime::Runtime;

use crate::server::Server;
use crate::support::until;

pub struct Client {
    /// The exchange as a SOURCE.
    pub address: String,
    pub channel: Channel,
    exchange: String,
    _connection: Connection,
    pub runtime: Runtime,
}

impl Client {
    pub fn new(server: &Server, exchange: &str) -> Self {
        Self::at(server, &server.uri(), exchange)
    }

    pub fn at(server: &Server, uri: &str, exchange: &str) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let (connection, channel) = runtime.block_on(async {
            let connection = Connection::connect(uri, ConnectionProperties::default())
                .await
                .unwrap();
            let channel = connection.create_channel().await.unwrap();
            channel
                .confirm_select(ConfirmSelectOptions::default())
                .await
                .unwrap();
            let durable = ExchangeDeclareOptions {
                durable: true,
                ..Default::default()
            };
            channel
                .exchange_declare(
                    exchange.into(),
                    ExchangeKind::Topic,
                    durable,
                    FieldTable::default(),
                )
                .await
                .unwrap();
            (connection, channel)
        });
        Self {
            address: format!("{uri}?exchange={exchange}{}", server.management()),
            channel,
            exchange: exchange.into(),
            _connection: connection,
            runtime,
        }
    }

    /// Returns whether any queue took it.
    pub fn publish(&self, key: &str, body: impl AsRef<[u8]>) -> bool {
        let options = BasicPublishOptions {
            mandatory: true,
            ..Default::default()
        };
        let persistent = BasicProperties::default().with_delivery_mode(2);
        let sending = self.channel.basic_publish(
            self.exchange.as_str().into(),
            key.into(),
            options,
            body.as_ref(),
            persistent,
        );
        matches!(
            self.runtime
                .block_on(async { sending.await.unwrap().await.unwrap() }),
            Confirmation::Ack(None)
        )
    }

    /// Publishes one copy, as soon as somebody is bound for it.
    #[track_caller]
    pub fn publish_when_bound(&self, key: &str, body: &str) {
        until("a binding", || self.publish(key, body));
    }

    /// Makes a durable queue with no bounds.
    pub fn bind(&self, queue: &str, pattern: &str) {
        self.bind_with(queue, pattern, serde_json::json!({}));
    }

    /// The same, with arguments that are text or whole numbers.
    pub fn bind_with(&self, queue: &str, pattern: &str, arguments: serde_json::Value) {
        let mut table = FieldTable::default();
        for (key, value) in arguments.as_object().unwrap() {
            let value = match value.as_str() {
                Some(text) => AMQPValue::LongString(text.into()),
                None => AMQPValue::LongLongInt(value.as_i64().unwrap()),
            };
            table.insert(key.as_str().into(), value);
        }
        self.runtime.block_on(async {
            self.channel
                .queue_declare(queue.into(), QueueDeclareOptions::durable(), table)
                .await
                .unwrap();
            let exchange = self.exchange.as_str().into();
            self.channel
                .queue_bind(
                    queue.into(),
                    exchange,
                    pattern.into(),
                    QueueBindOptions::default(),
                    FieldTable::default(),
                )
                .await
                .unwrap();
        });
    }

    /// Makes a queue as a process of SimCES does, which takes its messages and confirms none.
    pub fn listen(&self, pattern: &str) -> lapin::Consumer {
        self.runtime.block_on(async {
            let exclusive = QueueDeclareOptions::exclusive();
            let declaring = self
                .channel
                .queue_declare("".into(), exclusive, FieldTable::default());
            let name = declaring.await.unwrap().name().clone();
            let exchange = self.exchange.as_str().into();
            let binding = self.channel.queue_bind(
                name.clone(),
                exchange,
                pattern.into(),
                QueueBindOptions::default(),
                FieldTable::default(),
            );
            binding.await.unwrap();
            let consuming = self.channel.basic_consume(
                name,
                "".into(),
                Default::default(),
                FieldTable::default(),
            );
            consuming.await.unwrap()
        })
    }

    /// How many messages wait in a queue.
    pub fn depth(&self, queue: &str) -> u32 {
        let passive = QueueDeclareOptions::default().passive();
        let asking = self
            .channel
            .queue_declare(queue.into(), passive, FieldTable::default());
        self.runtime.block_on(asking).unwrap().message_count()
    }

    /// The key and the body of the next message, if one is there.
    pub fn take(&self, queue: &str) -> Option<(String, String)> {
        let message = self
            .runtime
            .block_on(
                self.channel
                    .basic_get(queue.into(), BasicGetOptions { no_ack: true }),
            )
            .unwrap()?;
        Some((
            message.routing_key.to_string(),
            String::from_utf8_lossy(&message.data).into(),
        ))
    }

    #[track_caller]
    pub fn receive(&self, queue: &str) -> (String, String) {
        let mut message = None;
        until("a message", || {
            message = self.take(queue);
            message.is_some()
        });
        message.unwrap()
    }

    pub fn delete_exchange(&self) {
        self.runtime
            .block_on(self.channel.exchange_delete(
                self.exchange.as_str().into(),
                ExchangeDeleteOptions::default(),
            ))
            .unwrap();
    }
}
