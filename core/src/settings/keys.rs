//! The keys that MADS's programs and this broker read.

use std::fmt;

use super::SectionKind;
use crate::Value;

/// What a known key may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyType {
    /// `true` or `false`.
    Bool,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// A string.
    Text,
    /// A string that may hold a password.
    Secret,
    /// A string that names a file or a folder.
    Path,
    /// A string that is a ZeroMQ address.
    Address,
    /// One of these strings.
    Choice(&'static [&'static str]),
    /// One topic.
    Topic,
    /// A subscription, or a list of them.
    Subscriptions,
    /// A list of strings.
    Texts,
    /// A whole number, or a list of them.
    Integers,
}

/// What must happen before a changed value counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Agents read their settings only when they start.
    AgentRestart,
    /// The broker reads its own settings only when it starts.
    Relaunch,
    /// Both of the others.
    RelaunchAndRestart,
}

/// A known key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    /// As written in the file.
    pub name: &'static str,
    /// What it may hold.
    pub kind: KeyType,
    /// The value that counts while it is absent, as TOML; empty if there is none.
    pub default: &'static str,
    /// One sentence on what it does.
    pub help: &'static str,
    /// What must happen before a change counts.
    pub effect: Effect,
}

impl KeyType {
    /// Whether a value is of this type. Any string passes for an address or a choice.
    pub fn accepts(self, value: &Value) -> bool {
        let is_integer = |value: &Value| matches!(value, Value::Integer(_));
        match self {
            Bool => value.as_bool().is_some(),
            Integer => is_integer(value),
            Number => matches!(value, Value::Integer(_) | Value::Float(_)),
            Text | Secret | Path | Address | Choice(_) | Topic => value.as_str().is_some(),
            Subscriptions | Texts => value.as_strings().is_some(),
            Integers => {
                is_integer(value)
                    || matches!(value, Value::Array(items) if items.iter().all(is_integer))
            }
        }
    }
}

/// Such as `a whole number`.
impl fmt::Display for KeyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Bool => "true or false",
            Integer => "a whole number",
            Number => "a number",
            Text | Secret => "text",
            Path => "a path, as text",
            Address => "an address, as text",
            Choice(choices) => return write!(f, "one of {}", choices.join(", ")),
            Topic => "one topic, as text",
            Subscriptions => "a list of topics, as text",
            Texts => "a list of texts",
            Integers => "a list of whole numbers",
        })
    }
}

/// Name, type, default and help.
type Row = (&'static str, KeyType, &'static str, &'static str);

/// The known keys of a section, the most used first. Any other key belongs to a plugin.
pub fn keys_of(kind: SectionKind, section: &str) -> impl Iterator<Item = Key> + use<> {
    use Effect::{AgentRestart, Relaunch, RelaunchAndRestart};
    let groups = match kind {
        SectionKind::Broker => vec![(BROKER, Relaunch), (SOCKET, Relaunch)],
        SectionKind::Fleet => vec![
            (FLEET, AgentRestart),
            (TIMECODE, RelaunchAndRestart),
            (INHERITED, AgentRestart),
            (SOCKET, RelaunchAndRestart),
        ],
        SectionKind::Agent => [TOPICS, built_in(section), AGENT, INHERITED, SOCKET]
            .map(|rows| (rows, AgentRestart))
            .into(),
    };
    groups.into_iter().flat_map(|(rows, effect)| {
        rows.iter().map(move |&(name, kind, default, help)| Key {
            name,
            kind,
            default,
            help,
            effect,
        })
    })
}

use KeyType::{
    Address, Bool, Choice, Integer, Integers, Number, Path, Secret, Subscriptions, Text, Texts,
    Topic,
};

#[rustfmt::skip]
const BROKER: &[Row] = &[
    ("frontend_address", Address, "\"tcp://127.0.0.1:9090\"", "Where the broker listens for publishers. A host of * means every interface."),
    ("backend_address", Address, "\"tcp://127.0.0.1:9091\"", "Where the broker listens for subscribers."),
    ("settings_address", Address, "\"tcp://127.0.0.1:9092\"", "Where agents fetch this file: the address that you give them."),
    ("journal_mib", Integer, "0", "Disk space, in MiB, in which the broker keeps the latest messages; 0 keeps none. MADS's own broker ignores it."),
    ("journal_topics", Subscriptions, "[]", "The only topics that the journal keeps: those that begin with one of these, or fit one with + or #. Empty keeps all."),
    ("max_queue_mib", Integer, "256", "Memory, in MiB, for messages that wait during a pause or for slow subscribers. MADS's own broker ignores it."),
    ("max_message_mib", Integer, "256", "The largest message, in MiB, that a publisher may send; 0 allows any. MADS's own broker ignores it."),
    ("subscription_table", Bool, "false", "Publish the number of subscribers to each prefix, every second, on the topic subscriptions."),
    ("ip_whitelist", Texts, "[]", "The only IP addresses that may connect over tcp, this computer's included. Empty allows all."),
    ("auth_verbose", Bool, "false", "With encryption on, log every peer that is let in or refused."),
    ("discovery_interval_ms", Integer, "1000", "Milliseconds between the broker's adverts on the local network."),
    ("prefer_loopback_for_local_services", Bool, "true", "Agents on this computer that find the broker by its room connect to 127.0.0.1."),
    ("io_threads", Integer, "1", "Network threads of MADS's own broker. This broker ignores it."),
    ("settings_workers", Integer, "2", "How many attachments can be read at the same time."),
    ("max_open_files", Integer, "", "The limit on open files; each agent takes two. 0 asks for the most that is allowed, and no value for 65,536."),
    ("ipc", Bool, "true", "Also listen on socket files, which are faster for agents on this computer."),
    ("ipc_dir", Path, "", "The folder for those socket files. Only you may have access to it."),
    ("frontend_ipc", Address, "", "The socket file for publishers, instead of one named after the port."),
    ("backend_ipc", Address, "", "The socket file for subscribers, instead of one named after the port."),
    ("settings_ipc", Address, "", "The socket file for settings, instead of one named after the port."),
    ("remote_edit", Bool, "false", "Lets other computers edit this file and control the broker. They need a password or an editor's key."),
    ("edit_address", Address, "\"tcp://127.0.0.1:9094\"", "Where the broker listens for remote edits. The host * lets in other computers."),
    ("edit_ipc", Address, "", "The socket file on which the broker takes edits from this computer."),
    ("editors_dir", Path, "", "The folder of the public keys that may edit remotely."),
    ("edit_password_file", Path, "", "The file that checks the password for remote edits."),
    ("edit_backups", Integer, "10", "How many earlier versions of a remotely edited file are kept beside it."),
    ("nic", Text, "", "Obsolete: the interface that brokers up to 2.0 named at start-up."),
];

#[rustfmt::skip]
const FLEET: &[Row] = &[
    ("frontend_address", Address, "\"tcp://localhost:9090\"", "Where agents publish. They use only its port, which must be the broker's frontend port."),
    ("backend_address", Address, "\"tcp://localhost:9091\"", "Where agents subscribe. They use only its port, which must be the broker's backend port."),
    ("dummy", Bool, "false", "A flag for tests, which an agent's own code may read."),
    ("settings_address", Text, "", "Nothing reads this here: the broker's own section sets it."),
    ("compress", Bool, "false", "Obsolete: made agents before 2.0 compress their JSON."),
];

#[rustfmt::skip]
const TIMECODE: &[Row] = &[
    ("timecode_fps", Integer, "25", "Steps per second of the timecode that agents put on messages."),
];

#[rustfmt::skip]
const INHERITED: &[Row] = &[
    ("wire_format", Choice(&["json", "msgpack", "MsgPack"]), "\"json\"", "How payloads are written. Agents before 2.2 cannot read MsgPack."),
    ("compression", Choice(&["auto", "none", "snappy"]), "\"auto\"", "Whether payloads are compressed; auto does so from 256 bytes up."),
    ("transport", Choice(&["auto", "tcp", "ipc"]), "\"auto\"", "How to reach the broker; auto takes ipc on the broker's computer."),
    ("shm", Bool, "false", "Pass blobs through shared memory when the broker is on the same computer."),
    ("shm_slots", Integer, "8", "How many blobs shared memory holds; at least 2."),
    ("shm_slot_size", Integer, "16777216", "The largest blob, in bytes, that goes through shared memory."),
    ("clock_source", Choice(&["broker", "peer", "none"]), "\"broker\"", "Whose clock the agent compares its own with."),
    ("clock_sync_responder", Bool, "true", "Answer other agents' clock probes."),
    ("clock_interval_ms", Integer, "0", "Milliseconds between clock comparisons; 0 compares once, at start-up."),
    ("clock_announce_ms", Integer, "5000", "Milliseconds between reports of the clock's offset; 0 turns them off."),
    ("clock_correction", Bool, "false", "Move message times onto the broker's clock."),
];

#[rustfmt::skip]
const SOCKET: &[Row] = &[
    ("tcp_keepalive", Integer, "", "1 probes idle connections, 0 does not. With no value this broker probes, and agents follow their system."),
    ("tcp_keepalive_idle", Integer, "", "Seconds of silence before the first probe."),
    ("tcp_keepalive_intvl", Integer, "", "Seconds between probes."),
    ("tcp_keepalive_cnt", Integer, "", "Unanswered probes after which the connection is closed. With no value this broker keeps it, so that agents outlast an outage."),
    ("sndbuf", Integer, "", "The system's send buffer for tcp, in bytes."),
    ("rcvbuf", Integer, "", "The system's receive buffer for tcp, in bytes."),
    ("ipc_sndbuf", Integer, "1048576", "The system's send buffer for ipc, in bytes; 0 leaves it alone."),
    ("ipc_rcvbuf", Integer, "1048576", "The system's receive buffer for ipc, in bytes; 0 leaves it alone."),
    ("heartbeat_ivl", Integer, "", "Milliseconds between pings, which the other side must answer."),
    ("heartbeat_timeout", Integer, "", "Milliseconds to wait for that answer before closing."),
    ("heartbeat_ttl", Integer, "0", "Milliseconds that the other side should wait for a ping before closing."),
    ("reconnect_ivl", Integer, "100", "Milliseconds before an agent tries a lost connection again."),
    ("reconnect_ivl_max", Integer, "0", "That wait doubles up to this many milliseconds; 0 keeps it fixed."),
    ("immediate", Bool, "false", "An agent queues messages only for connections that are complete."),
    ("max_msg_size", Integer, "-1", "A frame of more bytes than this disconnects its sender; -1 allows any."),
];

#[rustfmt::skip]
const TOPICS: &[Row] = &[
    ("pub_topic", Topic, "", "The topic that this agent publishes on. Without this key, the topic is the agent's name. With an empty text, the agent publishes nothing."),
    ("sub_topic", Subscriptions, "[]", "What this agent receives: every topic that begins with one of these, or fits one with + or #."),
];

#[rustfmt::skip]
const AGENT: &[Row] = &[
    ("period", Integer, "", "Milliseconds between runs of a source or filter plugin."),
    ("queue_size", Integer, "1000", "Messages that may wait to be read; 1 keeps only the latest, 0 has no limit."),
    ("receive_timeout", Integer, "500", "Milliseconds to wait for a message."),
    ("dont_block", Bool, "false", "Run without waiting for a message."),
    ("time_step", Integer, "0", "Milliseconds between turns of the agent's loop; 0 does not wait."),
    ("time_step_us", Integer, "", "The same in microseconds; it overrules time_step."),
    ("high_res_loop", Bool, "false", "Keep the period exact by spinning at its end."),
    ("spin_margin_us", Integer, "200", "Microseconds of that spinning."),
    ("attachment", Path, "", "A file, usually a plugin, that the broker sends with the settings. A relative path starts at the broker's program."),
    ("attachment_ext", Text, "\"plugin\"", "The extension under which the agent saves that file."),
    ("driver", Text, "", "Which driver to use, in a plugin file that has several."),
    ("dont-block", Bool, "false", "The old name of dont_block."),
    ("high_watermark", Integer, "", "The old name of queue_size."),
];

/// The keys of the agents and plugins that come with MADS.
#[rustfmt::skip]
fn built_in(section: &str) -> &'static [Row] {
    match section {
        "logger" => &[
            ("mongo_uri", Secret, "\"mongodb://localhost:27017\"", "The MongoDB server that messages are written to."),
            ("mongo_db", Text, "\"mads\"", "The database on that server."),
            ("max_length", Integer, "75", "Characters of each message that the logger prints."),
            ("initially_paused", Bool, "false", "Write nothing until told to resume."),
        ],
        "feedback" => &[
            ("print_width", Integer, "0", "Characters of each message to print; 0 prints all."),
            ("indent_width", Integer, "2", "Spaces for each level of the printed JSON."),
        ],
        "dealer" => &[("dealer_address", Address, "\"tcp://*:9093\"", "Where the dealer hands out jobs.")],
        "worker" => &[("dealer_address", Address, "\"tcp://localhost:9093\"", "The dealer that this worker takes jobs from.")],
        "metadata" => &[
            ("gpio_chip", Integer, "0", "The number of the GPIO chip."),
            ("gpio_chip_path", Path, "\"/dev/gpiochip0\"", "The chip's device file."),
            ("gpio_lines", Integers, "", "The GPIO lines to watch."),
        ],
        "monitor" => &[
            ("col_widths", Integers, "", "The widths of the table's three columns."),
            ("yellow", Number, "", "Seconds between messages above which a row turns yellow."),
            ("red", Number, "", "Seconds between messages above which a row turns red."),
            ("silent", Bool, "", "Print nothing."),
        ],
        "replay" => &[
            ("db_uri", Secret, "", "The MongoDB server to replay from."),
            ("db_name", Text, "", "The database to replay. Required."),
            ("collections", Texts, "", "The collections to replay. Required."),
            ("start_time", Text, "", "Where to begin, in ISO 8601. Required."),
            ("end_time", Text, "", "Where to stop, in ISO 8601. Required."),
            ("max_loop_duration_ms", Integer, "", "The longest wait between two replayed messages, in milliseconds."),
            ("repeat", Bool, "", "Start again at the end."),
            ("view_name", Text, "\"\"", "The name of the database view that joins the collections."),
            ("reuse_view", Bool, "false", "Use that view if it exists already."),
            ("unwrap_original", Bool, "", "Send each payload as it was logged, without its wrapper."),
        ],
        _ => &[],
    }
}

/// Whether a key in a broker's section is probably a misspelling of `ip_whitelist`.
pub(crate) fn is_misspelt_whitelist(key: &str) -> bool {
    let letters = key.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    let is_close = |name: &&str| {
        letters.len().abs_diff(name.len()) <= 2 && strsim::osa_distance(&letters, name) <= 2
    };
    key != "ip_whitelist"
        && ["ipwhitelist", "ipallowlist", "whitelist", "allowlist"]
            .iter()
            .any(is_close)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_is_listed_twice_and_every_default_is_toml() {
        let agents = [
            "logger", "feedback", "dealer", "worker", "metadata", "monitor", "replay",
        ];
        let sections = agents
            .into_iter()
            .map(|name| (SectionKind::Agent, name))
            .chain([
                (SectionKind::Broker, "broker"),
                (SectionKind::Fleet, "agents"),
            ]);
        for (kind, section) in sections {
            let mut seen = std::collections::HashSet::new();
            for key in keys_of(kind, section) {
                assert!(seen.insert(key.name), "{section}.{}", key.name);
                let is_toml = key.default.parse::<toml_edit::Value>().is_ok();
                assert!(key.default.is_empty() || is_toml, "{section}.{}", key.name);
            }
        }
    }
}
