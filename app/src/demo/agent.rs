//! The life of one simulated agent: fetch the settings, announce itself, publish, obey `control`.

use std::time::{Duration, Instant};

use mads_core::Value;
use mads_core::settings::{Routing, Settings};
use mads_core::source::{Address, JoinOptions, Network, Publisher, Stream};
use mads_core::topic::{self, Subscription, Syntax};
use mads_core::wire::{self, Encoding};

const RETRY_PERIOD: Duration = Duration::from_millis(50);
/// How long to wait for a subscriber at the start, and for the last message to leave at the end.
const TIMEOUT: Duration = Duration::from_millis(200);

const MAX_DELAY: Duration = Duration::from_secs(1);

/// What makes one agent differ from another.
pub trait Behaviour: Send {
    /// The payload for this period, which ends `seconds` after the Unix epoch.
    fn produce(&mut self, seconds: f64, period: Duration) -> Value;

    fn consume(&mut self, _topic: &[u8], _payload: &Value) {}
}

/// How one run of an agent ends.
enum Ending {
    Restart,
    Shutdown,
}

struct Running<'a> {
    name: &'a str,
    network: Network,
    section: Value,
    encoding: Encoding,
    publisher: Publisher,
}

pub fn live(address: &Address, options: &JoinOptions, mut behaviour: Box<dyn Behaviour>) {
    while !options.cancel.is_cancelled() {
        match run(address, options, behaviour.as_mut()) {
            Ok(Ending::Shutdown) => return,
            Ok(Ending::Restart) => {}
            // The broker may not be up yet.
            Err(_) => _ = options.cancel.sleep(RETRY_PERIOD),
        }
    }
}

fn run(
    address: &Address,
    options: &JoinOptions,
    behaviour: &mut dyn Behaviour,
) -> anyhow::Result<Ending> {
    let name = &options.name;
    let network = Network::join(address, options)?;
    // On somebody else's network there is no section for a simulated agent.
    let settings = match network.settings().get(&[name]) {
        Some(_) => network.settings().clone(),
        None => Settings::parse(super::SECTIONS)?,
    };
    let section = settings.get(&[name]).cloned().unwrap_or(Value::Null);
    let routing = Routing::of(&settings);
    let own_topic = routing
        .agent(name)
        .and_then(|agent| agent.publishes.as_deref());
    let mut subscriptions = vec![Subscription::new(Syntax::Mads, topic::CONTROL)];
    subscriptions.extend(
        routing
            .agent(name)
            .into_iter()
            .flat_map(|agent| agent.subscriptions.clone()),
    );
    let period_ms = section
        .get("period")
        .and_then(Value::as_i64)
        .unwrap_or(1000);
    let period = Duration::from_millis(period_ms.clamp(1, 60_000) as u64);

    let (inlet, stream) = Stream::lossy();
    let _subscriber = network.subscribe(&subscriptions, inlet)?;
    let publisher = network.publisher()?;
    // A network that asks for uncompressed JSON may have boards, which read nothing else.
    let encoding = match network.encoding() {
        Encoding::PlainJson if network.settings().get(&[name]).is_none() => Encoding::PlainJson,
        _ => settings.encoding_of(name),
    };
    let mut agent = Running {
        name,
        encoding,
        network,
        section,
        publisher,
    };
    agent
        .publisher
        .wait_for_subscriber(topic::AGENT_EVENT.as_bytes(), TIMEOUT);
    agent.announce("startup");

    let mut due = Instant::now();
    let ending = 'life: loop {
        if options.cancel.is_cancelled() {
            break Ending::Shutdown;
        }
        if Instant::now() >= due {
            let payload = behaviour.produce(mads_core::now() - due.elapsed().as_secs_f64(), period);
            // A short delay is made up for, so that batches of samples leave no gap.
            due = if due.elapsed() < MAX_DELAY {
                due
            } else {
                Instant::now()
            } + period;
            for topic in own_topic.into_iter() {
                agent.publish(topic, payload.clone());
            }
        }
        for message in stream.receive_unless(
            &options.cancel,
            due.saturating_duration_since(Instant::now()),
        ) {
            let Ok(payload) = wire::decode(&message).payload else {
                continue;
            };
            let is_control = message.topic() == topic::CONTROL.as_bytes();
            match payload.get("cmd").and_then(Value::as_str) {
                Some("restart") if is_control => break 'life Ending::Restart,
                Some("shutdown") if is_control => break 'life Ending::Shutdown,
                Some("info") if is_control => agent.describe(),
                _ => behaviour.consume(message.topic(), &payload),
            }
        }
    };
    agent.announce("shutdown");
    // A broker that has gone must not keep the program from ending.
    agent.publisher.close_within(TIMEOUT);
    Ok(ending)
}

impl Running<'_> {
    fn announce(&mut self, event: &str) {
        let payload = Value::object([
            ("event", event.into()),
            ("name", self.name.into()),
            ("settings", self.section.clone()),
            ("settings_path", Value::Text(self.network.uri().to_string())),
            ("version", mads_core::PROTOCOL_VERSION.into()),
        ]);
        self.publish(topic::AGENT_EVENT, payload);
    }

    fn describe(&mut self) {
        let mut entries = self.section.entries().to_vec();
        entries.push(("agent".to_owned(), self.name.into()));
        self.publish("info", Value::Object(entries));
    }

    fn publish(&mut self, topic: &str, mut payload: Value) {
        wire::stamp(&mut payload, self.network.settings().timecode_fps());
        // Like any agent, it loses what a stopped broker does not take.
        let _ = self
            .publisher
            .send(&wire::encode(topic.as_bytes(), &payload, self.encoding));
    }
}
