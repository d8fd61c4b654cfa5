//! A small agent in Python for a section, to copy and to build on.

mod template;

use std::path::PathBuf;

use crate::Value;
use crate::health::{Peer, readable_encoding};
use crate::settings::{Agent, Endpoint, Routing, Settings};
use crate::wire::{self, Compression, Encoding, Form, Format};

/// The command that installs all that the agent needs.
pub const INSTALL_COMMAND: &str = "pip install pyzmq cramjam";

const TEMPLATE: &str = include_str!("agent.py.in");
const MAX_FILE_NAME_CHARS: usize = 60;

/// The network that the agent is to join.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// They have the agent's section.
    pub settings: &'a Settings,
    /// Of those settings.
    pub routing: &'a Routing,
    /// The broker's settings address.
    pub uri: &'a Endpoint,
    /// There are none unless the broker is encrypted.
    pub keys: Option<&'a KeyFiles>,
    /// The broker's connections, which tell what is sent and what can be read.
    pub peers: &'a [Peer],
}

/// Where the agent finds its keys.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyFiles {
    /// It holds all three files.
    pub folder: PathBuf,
    /// The name of the agent's pair.
    pub client: String,
    /// The name of the broker's public key.
    pub broker: String,
}

/// The agent for one section.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PythonAgent {
    /// Its source code.
    pub text: String,
    /// A name to save it under.
    pub file_name: String,
    /// It has a function `measure`, which it calls once in each period.
    pub measures: bool,
    /// It has a function `handle`, which it calls for each message.
    pub subscribes: bool,
    /// It publishes what `measure` returns, or else what `handle` does.
    pub publishes: bool,
}

impl PythonAgent {
    /// There is none if no agent's section has that name.
    pub fn new(name: &str, around: Surroundings<'_>) -> Option<Self> {
        let agent = around.routing.agent(name)?;
        let has_key = |key: &str| around.settings.get(&[name, key]).is_some();
        let subscribes = has_key("sub_topic") || agent.publishes.is_none();
        let is_meant_to_publish =
            !subscribes || agent.declares_topic || is_asked_for(agent, around.routing);
        let publishes = agent.publishes.is_some() && is_meant_to_publish;
        let measures = publishes && (!subscribes || has_key("period") || has_key("time_step"));
        let answers = publishes && !measures;
        let is_ipv6 = around.uri.host().is_some_and(|host| host.contains(':'));
        let flags = [
            ("publishes", publishes),
            ("subscribes", subscribes),
            ("measures", measures),
            ("answers", answers),
            ("listens", subscribes && !answers),
            ("msgpack", subscribes && has_msgpack(around)),
            ("encrypted", around.keys.is_some()),
            ("ipc", around.uri.host().is_none()),
            ("ipv6", is_ipv6),
        ];
        let mut values = vec![
            ("name", quoted(name)),
            ("broker", quoted(&around.uri.to_string())),
            ("version", quoted(crate::PROTOCOL_VERSION)),
            ("header", header()),
            ("compression", quoted(compression(agent, around.peers))),
        ];
        if let Some(keys) = around.keys {
            values.extend([
                ("key_folder", quoted(&keys.folder.to_string_lossy())),
                ("client_key", quoted(&keys.client)),
                ("broker_key", quoted(&keys.broker)),
            ]);
        }
        Some(Self {
            text: template::fill(TEMPLATE, &flags, &values),
            file_name: file_name(name),
            measures,
            subscribes,
            publishes,
        })
    }
}

/// Whether another agent subscribes to its topic, other than by taking everything.
fn is_asked_for(agent: &Agent, routing: &Routing) -> bool {
    let topic = agent.publishes.as_deref();
    let mut others = routing.agents.iter().filter(|it| it.name != agent.name);
    topic.is_some_and(|topic| others.any(|it| it.asks_for(topic)))
}

/// Only an agent that may meet MsgPack gets the code to read it.
fn has_msgpack(around: Surroundings<'_>) -> bool {
    let mut declared = around
        .settings
        .sections()
        .filter_map(|(_, section)| section.get("wire_format").and_then(Value::as_str));
    let mut sent = around.peers.iter().flat_map(|peer| &peer.traffic.forms);
    declared.any(|format| format.eq_ignore_ascii_case("msgpack"))
        || sent.any(|(_, form)| *form == Form::MsgPack)
}

/// What its subscribers read, for when the settings do not say.
fn compression(agent: &Agent, peers: &[Peer]) -> &'static str {
    let topic = agent.publishes.as_deref().unwrap_or_default();
    let subscribers = peers.iter().filter(|peer| peer.receives(topic.as_bytes()));
    let readers = Vec::from_iter(subscribers.filter_map(|peer| peer.agent.as_ref()));
    match readable_encoding(&readers, Encoding::Json) {
        Encoding::PlainJson => "none",
        _ => "snappy",
    }
}

/// The header of plain JSON, as Python's bytes.
fn header() -> String {
    let bytes = wire::header(Format::Json, Compression::None);
    format!("b\"{}\"", bytes.escape_ascii())
}

/// Python's literal for any text.
fn quoted(text: &str) -> String {
    let mut literal = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => literal.extend(c.escape_default()),
            ' '..='~' => literal.push(c),
            _ if c.is_alphanumeric() => literal.push(c),
            '\0'..='\u{ffff}' => literal += &format!("\\u{:04x}", u32::from(c)),
            _ => literal += &format!("\\U{:08x}", u32::from(c)),
        }
    }
    literal.push('"');
    literal
}

/// The ending keeps a section such as `socket` from hiding Python's module of that name.
fn file_name(section: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() { c } else { '_' };
    let stem = String::from_iter(section.chars().take(MAX_FILE_NAME_CHARS).map(safe));
    format!("{stem}_agent.py")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agent_a(text: &str) -> Option<PythonAgent> {
        let settings = Settings::parse(text).unwrap();
        let around = Surroundings {
            settings: &settings,
            routing: &Routing::of(&settings),
            uri: &Endpoint::tcp("pi", 9092),
            keys: None,
            peers: &[],
        };
        PythonAgent::new("a", around)
    }

    #[test]
    fn the_section_decides_what_it_does() {
        let cases = [
            ("[a]", "measures publishes"),
            ("[a]\npub_topic = ''", "subscribes"),
            ("[a]\nsub_topic = []", "subscribes"),
            ("[a]\nsub_topic = 'x'\n[b]\nsub_topic = ''", "subscribes"),
            (
                "[a]\nsub_topic = 'x'\n[b]\nsub_topic = 'a'",
                "subscribes publishes",
            ),
            (
                "[a]\nsub_topic = 'x'\npub_topic = 'y'",
                "subscribes publishes",
            ),
            (
                "[a]\nsub_topic = 'x'\npub_topic = 'y'\nperiod = 5",
                "measures subscribes publishes",
            ),
        ];
        for (text, expected) in cases {
            let agent = agent_a(text).unwrap();
            assert_eq!(agent.measures, expected.contains("measures"), "{text}");
            assert_eq!(agent.subscribes, expected.contains("subscribes"), "{text}");
            assert_eq!(agent.publishes, expected.contains("publishes"), "{text}");
            assert!(!agent.text.contains("def unpack"));
        }
        assert_eq!(agent_a("[b]"), None);
    }

    #[test]
    fn a_name_becomes_a_literal_and_a_file_name() {
        assert_eq!(
            quoted("è\"\\\n\0\u{202e}🙂'"),
            r#""è\"\\\n\u0000\u202e\U0001f642'""#
        );
        assert_eq!(file_name("../a b"), "___a_b_agent.py");
    }
}
