//! The exchanges, bindings and queues of a virtual host, and where a message goes among them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::declaration::is_ours;
use super::fullness::is_full;
use super::management::Management;
use super::{AmqpError, Exchange};
use crate::topic::{Subscription, Syntax};

/// The seconds between two of a queue's earlier depths. The server measures that often by default.
pub(crate) const DEPTH_PERIOD: u32 = 5;
pub(super) const DEPTH_SECONDS: u32 = 120;
const QUEUE_COLUMNS: &str = "name,type,exclusive,arguments,consumers,\
    messages,messages_ready,message_bytes_ready,messages_details.samples,\
    message_stats.publish_details.rate,message_stats.deliver_get_details.rate";

/// What a server has at one moment. The private queues of inspectors are left out.
#[derive(Debug, Default, PartialEq)]
pub struct Topology {
    vhost: String,
    exchanges: BTreeMap<String, Router>,
    queues: BTreeMap<String, QueueStatus>,
}

/// A queue's figures. The server has none for the first seconds of a queue, and only its messages
/// if the metrics collector is off.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct QueueStatus {
    /// Its name.
    pub name: String,
    /// A stream keeps its messages after they are read.
    pub is_stream: bool,
    /// Such a queue goes when the connection that made it ends.
    pub is_exclusive: bool,
    /// Whether it is a named queue of ours that is full, or nearly.
    pub is_full: bool,
    /// Those that wait, and those that are delivered but not acknowledged.
    pub messages: Option<u64>,
    /// Those that wait.
    pub undelivered: Option<u64>,
    /// How many read it.
    pub consumers: Option<u64>,
    /// Each of those, as in `guest at 10.0.0.7:50312`. They are asked for only while messages wait.
    pub readers: Vec<String>,
    /// Messages per second that come in.
    pub incoming: Option<f64>,
    /// Messages per second that are delivered.
    pub outgoing: Option<f64>,
    /// `messages` over the last two minutes, the oldest first.
    pub depths: Vec<u64>,
}

/// A queue, and its bindings to one exchange.
pub type BoundQueue<'a> = (&'a QueueStatus, Vec<&'a Subscription>);

/// How a message gets into one queue.
#[derive(Clone, Debug, PartialEq)]
pub struct Route<'a> {
    /// The queue.
    pub queue: &'a QueueStatus,
    /// The exchange that it is bound to, which may be further on than the one published on.
    pub exchange: &'a str,
    /// The binding there.
    pub binding: &'a Subscription,
}

#[derive(Debug, PartialEq)]
struct Router {
    kind: String,
    is_internal: bool,
    /// Where unmatched messages go. An error names a policy that this user may not read.
    alternate: Result<Option<String>, String>,
    to_queues: Vec<(String, Subscription)>,
    to_exchanges: Vec<(String, Subscription)>,
}

#[derive(Deserialize)]
struct ListedExchange {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    internal: bool,
    #[serde(default)]
    arguments: Value,
    policy: Option<String>,
}

#[derive(Deserialize)]
struct ListedBinding {
    source: String,
    destination: String,
    destination_type: String,
    routing_key: String,
}

impl Topology {
    /// Asks the management API of the exchange's server.
    pub fn fetch(exchange: &Exchange, timeout: Duration) -> Result<Self, AmqpError> {
        Self::ask(&Management::new(exchange, timeout)?, &exchange.vhost)
    }

    pub(super) fn ask(api: &Management, vhost: &str) -> Result<Self, AmqpError> {
        let exchanges: Vec<ListedExchange> = api.paged_list(
            "exchanges",
            "disable_stats=true&columns=name,type,internal,arguments,policy",
        )?;
        let policies: Vec<Value> = if exchanges.iter().any(|it| it.policy.is_some()) {
            api.list("policies", "columns=name,definition")
                .unwrap_or_default()
        } else {
            Vec::new()
        };
        let bindings = api.list(
            "bindings",
            "columns=source,destination,destination_type,routing_key",
        )?;
        // A server that keeps no statistics gives the totals instead, if it is asked for them.
        let query = format!(
            "columns={QUEUE_COLUMNS}&lengths_age={DEPTH_SECONDS}&lengths_incr={DEPTH_PERIOD}\
             &enable_queue_totals=true"
        );
        let queues = api.paged_list("queues", &query)?;
        let mut this = Self::of(vhost, exchanges, &policies, bindings, &queues);
        if this.queues.values().any(|it| it.messages > Some(0)) {
            // A server that keeps no statistics refuses this.
            let consumers = api.list("consumers", "columns=queue.name,channel_details");
            this.add_readers(&consumers.unwrap_or_default());
        }
        Ok(this)
    }

    fn add_readers(&mut self, consumers: &[Value]) {
        for consumer in consumers {
            let channel = &consumer["channel_details"];
            let name = consumer["queue"]["name"].as_str().unwrap_or_default();
            if let Some(queue) = self.queues.get_mut(name)
                && let Some(user) = channel["user"].as_str()
                && let Some(host) = channel["peer_host"].as_str()
                && let Some(port) = channel["peer_port"].as_u64()
            {
                queue.readers.push(format!("{user} at {host}:{port}"));
            }
        }
    }

    fn of(
        vhost: &str,
        exchanges: Vec<ListedExchange>,
        policies: &[Value],
        bindings: Vec<ListedBinding>,
        queues: &[Value],
    ) -> Self {
        let name_of = |queue: &Value| queue["name"].as_str().unwrap_or_default().to_owned();
        let (private, others): (Vec<&Value>, Vec<&Value>) = queues
            .iter()
            .partition(|it| is_ours(it) && it["exclusive"] == true);
        let has_rates = queues.iter().any(|it| it["message_stats"].is_object());
        let private = BTreeSet::from_iter(private.into_iter().map(name_of));
        let mut this = Self {
            vhost: vhost.to_owned(),
            exchanges: exchanges
                .into_iter()
                .map(|it| (it.name.clone(), Router::of(it, policies)))
                .collect(),
            queues: others
                .into_iter()
                .map(|it| (name_of(it), QueueStatus::of(name_of(it), it, has_rates)))
                .collect(),
        };
        for ListedBinding {
            source,
            destination,
            destination_type,
            routing_key,
        } in bindings
        {
            let Some(router) = this.exchanges.get_mut(&source) else {
                continue;
            };
            let pattern = Subscription::new(Syntax::Amqp, routing_key);
            if destination_type == "exchange" {
                router.to_exchanges.push((destination, pattern));
            } else if !private.contains(&destination) {
                // A queue can slip between two pages while others come and go.
                let name = destination.clone();
                this.queues.entry(name.clone()).or_insert(QueueStatus {
                    name,
                    ..QueueStatus::default()
                });
                router.to_queues.push((destination, pattern));
            }
        }
        this
    }

    /// The topic exchanges that can be published on, in order of name.
    pub fn topic_exchanges(&self) -> impl Iterator<Item = &str> {
        let listed = self
            .exchanges
            .iter()
            .filter(|(_, it)| it.kind == "topic" && !it.is_internal);
        listed.map(|(name, _)| name.as_str())
    }

    /// One queue.
    pub fn queue(&self, name: &str) -> Option<&QueueStatus> {
        self.queues.get(name)
    }

    pub(super) fn queues_mut(&mut self) -> impl Iterator<Item = &mut QueueStatus> {
        self.queues.values_mut()
    }

    /// The queues that are bound to an exchange, in order of name, each with its bindings.
    pub fn queues_of(&self, exchange: &str) -> Result<Vec<BoundQueue<'_>>, AmqpError> {
        let mut bound: BTreeMap<&str, Vec<&Subscription>> = BTreeMap::new();
        for (queue, pattern) in &self.router(exchange)?.1.to_queues {
            bound.entry(queue).or_default().push(pattern);
        }
        let with_status = |(name, patterns)| Some((self.queues.get::<str>(name)?, patterns));
        Ok(bound.into_iter().filter_map(with_status).collect())
    }

    /// Every queue that gets a message with that key, also through other exchanges, in order of
    /// name.
    pub fn routes(&self, exchange: &str, key: &[u8]) -> Result<Vec<Route<'_>>, AmqpError> {
        let mut found: BTreeMap<&str, Route<'_>> = BTreeMap::new();
        let mut waiting = VecDeque::from([self.router(exchange)?]);
        let mut visited = BTreeSet::new();
        while let Some((exchange, router)) = waiting.pop_front() {
            if !visited.insert(exchange) {
                continue;
            }
            let unknown = |reason: String| AmqpError::UnknownRoute {
                exchange: exchange.to_owned(),
                reason,
            };
            let matches: fn(&Subscription, &[u8]) -> bool = match router.kind.as_str() {
                "topic" => Subscription::matches,
                "direct" => |pattern, key| pattern.text().as_bytes() == key,
                "fanout" => |_, _| true,
                _ if router.to_queues.is_empty() && router.to_exchanges.is_empty() => |_, _| false,
                kind => {
                    return Err(unknown(format!(
                        "its type is {kind:?}, which does not route by the key alone"
                    )));
                }
            };
            let queues = Vec::from_iter(router.to_queues.iter().filter(|(_, it)| matches(it, key)));
            let mut onward = Vec::from_iter(
                router
                    .to_exchanges
                    .iter()
                    .filter(|(_, it)| matches(it, key))
                    .map(|(name, _)| name),
            );
            if queues.is_empty() && onward.is_empty() {
                let hidden = |policy| {
                    unknown(format!(
                        "its policy {policy:?} may name an alternate exchange, and this user cannot read that"
                    ))
                };
                onward.extend(router.alternate.as_ref().map_err(hidden)?);
            }
            waiting.extend(onward.into_iter().filter_map(|name| self.router(name).ok()));
            for (queue, binding) in queues
                .into_iter()
                .filter_map(|(name, it)| Some((self.queues.get(name)?, it)))
            {
                found.entry(&queue.name).or_insert(Route {
                    queue,
                    exchange,
                    binding,
                });
            }
        }
        Ok(found.into_values().collect())
    }

    fn router(&self, name: &str) -> Result<(&str, &Router), AmqpError> {
        let missing = || AmqpError::NoExchange {
            name: name.to_owned(),
            vhost: self.vhost.clone(),
        };
        let (name, router) = self.exchanges.get_key_value(name).ok_or_else(missing)?;
        Ok((name, router))
    }
}

impl Router {
    fn of(listed: ListedExchange, policies: &[Value]) -> Self {
        let alternate_in = |table: &Value| table["alternate-exchange"].as_str().map(str::to_owned);
        let alternate = match (alternate_in(&listed.arguments), listed.policy) {
            (None, Some(name)) if !name.is_empty() => {
                let policy = policies.iter().find(|it| it["name"] == *name);
                policy.map(|it| alternate_in(&it["definition"])).ok_or(name)
            }
            (own, _) => Ok(own),
        };
        Self {
            kind: listed.kind,
            is_internal: listed.internal,
            alternate,
            to_queues: Vec::new(),
            to_exchanges: Vec::new(),
        }
    }
}

impl QueueStatus {
    /// Whether anybody reads it, if that can be told.
    pub fn is_read(&self) -> Option<bool> {
        match self.consumers {
            Some(count) => Some(count > 0),
            None => (self.messages? > self.undelivered?).then_some(true),
        }
    }

    /// A server that `has_rates` leaves out those of a queue that has had no traffic.
    fn of(name: String, listed: &Value, has_rates: bool) -> Self {
        let messages = listed["messages"].as_u64();
        let idle = (has_rates && messages.is_some()).then_some(0.0);
        let rate = |key: &str| listed["message_stats"][key]["rate"].as_f64().or(idle);
        let at_least = |key: &str| listed[key].as_f64().unwrap_or(0.0);
        let samples = listed["messages_details"]["samples"]
            .as_array()
            .into_iter()
            .flatten();
        Self {
            name,
            is_stream: listed["type"] == "stream",
            is_exclusive: listed["exclusive"] == true,
            is_full: is_ours(listed)
                && is_full(at_least("messages_ready"), at_least("message_bytes_ready")),
            messages,
            undelivered: listed["messages_ready"].as_u64(),
            consumers: listed["consumers"].as_u64(),
            readers: Vec::new(),
            incoming: rate("publish_details"),
            outgoing: rate("deliver_get_details"),
            depths: samples
                .rev()
                .filter_map(|it| it["sample"].as_u64())
                .collect(),
        }
    }
}
