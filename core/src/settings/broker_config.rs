//! The broker's own keys, read from the settings.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use super::keys::is_misspelt_whitelist;
use super::{
    Addresses, ConfigError, EditConfig, Heartbeat, JournalConfig, Role, Settings, SocketOptions,
};
use crate::Value;

/// What `max_message_mib` allows beyond itself, for the topic and the headers.
const ENVELOPE_BYTES: usize = 4096;

/// Everything that takes a relaunch to change.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BrokerConfig {
    pub addresses: Addresses,
    pub ipc: IpcConfig,
    pub edit: EditConfig,
    pub journal: Option<JournalConfig>,
    pub socket: SocketOptions,
    pub heartbeat: Option<Heartbeat>,
    /// With no limit, these are as large as can be.
    pub max_frame_bytes: usize,
    pub max_message_bytes: usize,
    pub max_queue_bytes: usize,
    pub settings_workers: usize,
    pub max_open_files: Option<u64>,
    pub subscription_table: bool,
    pub timecode_fps: u32,
    /// The allowed tcp peers; all if empty.
    pub whitelist: Vec<IpAddr>,
    pub auth_verbose: bool,
    pub prefer_loopback: bool,
    pub discovery_period: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct IpcConfig {
    pub enabled: bool,
    pub folder: Option<PathBuf>,
    /// As written, in the order of [`Role::ALL`].
    pub explicit: [Option<String>; 3],
}

impl BrokerConfig {
    /// Whether a broker that runs with this has to be relaunched to take up those settings.
    pub(crate) fn needs_relaunch_for(&self, settings: &Settings, section: &str) -> bool {
        !Self::of(settings, section).is_ok_and(|(config, _)| config == *self)
    }

    /// The configuration, and a warning for each thing in it that will not work as written.
    pub(crate) fn of(
        settings: &Settings,
        section: &str,
    ) -> Result<(Self, Vec<String>), ConfigError> {
        let addresses = Addresses::of(settings, section)?;
        if let Some((a, b)) = addresses.clash() {
            let at = addresses.by_role()[b as usize].1;
            let a = a.socket_name();
            let b = b.socket_name();
            let message = format!("{a}_address and {b}_address in [{section}] both use {at}");
            return Err(ConfigError(message));
        }
        let mut keys = Keys {
            settings,
            section,
            warnings: Vec::new(),
        };
        keys.check_whole(&addresses);
        let ipc = IpcConfig {
            enabled: keys.own("ipc", BOOLEAN).unwrap_or(true),
            folder: keys.own("ipc_dir", TEXT).map(PathBuf::from),
            explicit: Role::ALL.map(|role| keys.own(&format!("{}_ipc", role.socket_name()), TEXT)),
        };
        let period_ms = keys.own("discovery_interval_ms", INTEGER).unwrap_or(1000);
        let queue_mib = keys.own("max_queue_mib", POSITIVE).unwrap_or(256);
        let message_mib = keys.own("max_message_mib", NOT_NEGATIVE).unwrap_or(256);
        let frame_bytes = keys.shared("max_msg_size", ("a whole number", Value::as_i64));
        let config = Self {
            addresses,
            ipc,
            edit: EditConfig::read(&mut keys, settings.edit_address(section)?),
            journal: JournalConfig::read(&mut keys),
            socket: SocketOptions::read(&mut keys),
            heartbeat: Heartbeat::read(&mut keys),
            max_frame_bytes: frame_bytes
                .and_then(|it| it.try_into().ok())
                .unwrap_or(usize::MAX),
            max_message_bytes: match message_mib {
                0 => usize::MAX,
                mib => mib.saturating_mul(1 << 20).saturating_add(ENVELOPE_BYTES),
            },
            max_queue_bytes: queue_mib.saturating_mul(1 << 20),
            settings_workers: keys.own("settings_workers", POSITIVE).unwrap_or(2).min(64),
            max_open_files: keys
                .own("max_open_files", NOT_NEGATIVE)
                .map(|count| count as u64),
            subscription_table: keys.own("subscription_table", BOOLEAN).unwrap_or(false),
            timecode_fps: settings.timecode_fps(),
            whitelist: whitelist(settings, section)?,
            auth_verbose: keys.own("auth_verbose", BOOLEAN).unwrap_or(false),
            prefer_loopback: keys
                .own("prefer_loopback_for_local_services", BOOLEAN)
                .unwrap_or(true),
            discovery_period: (period_ms > 0).then(|| Duration::from_millis(period_ms as u64)),
        };
        Ok((config, keys.warnings))
    }
}

/// A list that is misspelt, misplaced or unreadable must not count as empty.
fn whitelist(settings: &Settings, section: &str) -> Result<Vec<IpAddr>, ConfigError> {
    const KEY: &str = "ip_whitelist";
    let keys = settings.get(&[section]).map_or(&[][..], Value::entries);
    if let Some((key, _)) = keys.iter().find(|(key, _)| is_misspelt_whitelist(key)) {
        return Err(ConfigError(format!(
            "{key} in [{section}] would keep nobody out: rename it to {KEY}, or remove it"
        )));
    }
    let Some(written) = settings.get(&[section, KEY]) else {
        let misplaced = settings.get(&[KEY]).or(settings.get(&["agents", KEY]));
        return match misplaced.filter(|list| **list != Value::Array(Vec::new())) {
            Some(_) => Err(ConfigError(format!(
                "{KEY} would keep nobody out where it is: move it to [{section}], or remove it"
            ))),
            None => Ok(Vec::new()),
        };
    };
    let refuse = |what: String| ConfigError(format!("{KEY}: {what} is not an IP address"));
    let parse = |entry: &str| match entry.trim().parse::<IpAddr>() {
        Ok(address) => Ok(address.to_canonical()),
        Err(_) => Err(refuse(format!("{entry:?}"))),
    };
    let entries = written
        .as_strings()
        .ok_or_else(|| refuse(written.to_string()))?;
    entries.into_iter().map(parse).collect()
}

/// What a key must be, in words, and how to read it.
pub(super) type Expected<T> = (&'static str, fn(&Value) -> Option<T>);

pub(super) const BOOLEAN: Expected<bool> = ("true or false", Value::as_bool);
pub(super) const INTEGER: Expected<i32> =
    ("a whole number", |value| value.as_i64()?.try_into().ok());
pub(super) const NOT_NEGATIVE: Expected<usize> =
    ("0 or more", |value| value.as_i64()?.try_into().ok());
pub(super) const TEXT: Expected<String> =
    ("text in quotes", |value| value.as_str().map(str::to_owned));
pub(super) const POSITIVE: Expected<usize> = ("1 or more", |value| {
    value.as_i64()?.try_into().ok().filter(|&number| number > 0)
});

/// Reads keys as MADS does, where a value of the wrong type counts as absent, but says so.
pub(super) struct Keys<'a> {
    settings: &'a Settings,
    section: &'a str,
    warnings: Vec<String>,
}

impl Keys<'_> {
    pub(super) fn own<T>(&mut self, key: &str, expected: Expected<T>) -> Option<T> {
        self.read(self.section, key, expected)
    }

    /// From the broker's section, else from `[agents]`.
    pub(super) fn shared<T>(&mut self, key: &str, expected: Expected<T>) -> Option<T> {
        self.own(key, expected)
            .or_else(|| self.read("agents", key, expected))
    }

    fn read<T>(&mut self, section: &str, key: &str, (words, read): Expected<T>) -> Option<T> {
        let written = self.settings.get(&[section, key])?;
        read(written).or_else(|| {
            let warning = format!("Ignoring {key} = {written} in [{section}]: it must be {words}");
            self.warnings.push(warning);
            None
        })
    }

    fn check_whole(&mut self, addresses: &Addresses) {
        let section = self.section;
        let is_given = |role: &Role| self.settings.get(&[section, &role.address_key()]).is_some();
        let missing = addresses
            .by_role()
            .into_iter()
            .filter(|(role, _)| !is_given(role));
        let lines: Vec<String> = missing
            .map(|(role, at)| {
                format!(
                    "{} = \"tcp://*:{}\"",
                    role.address_key(),
                    at.port().unwrap_or(0)
                )
            })
            .collect();
        if !lines.is_empty() {
            let lack = match self.settings.get(&[section]) {
                Some(_) => format!("[{section}] does not give every address"),
                None => format!("There is no [{section}] section"),
            };
            self.warnings.push(format!(
                "{lack}, so it uses loopback. To let other computers in, add to [{section}]: {}",
                lines.join(", ")
            ));
        }
        for (role, told, bound) in addresses.port_mismatches(self.settings) {
            let name = role.socket_name();
            self.warnings.push(format!(
                "[agents] sends agents to port {told}, but the {name} is on port {bound}"
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(text: &str) -> Result<(BrokerConfig, Vec<String>), ConfigError> {
        let (config, mut warnings) = BrokerConfig::of(&Settings::parse(text).unwrap(), "broker")?;
        warnings.retain(|warning| !warning.contains("does not give every address"));
        Ok((config, warnings))
    }

    #[test]
    fn an_address_that_is_not_given_is_on_loopback_and_the_log_says_how_to_open_it() {
        let text = "[broker]\nfrontend_address = 'tcp://*:9090'\nsetings_address = 'tcp://*:9092'";
        for section in ["broker", "new"] {
            let (config, warnings) =
                BrokerConfig::of(&Settings::parse(text).unwrap(), section).unwrap();
            assert_eq!(
                config.addresses.settings.to_string(),
                "tcp://127.0.0.1:9092"
            );
            assert_eq!(config.addresses.frontend.is_local(), section == "new");
            assert!(
                warnings[0].ends_with("settings_address = \"tcp://*:9092\""),
                "{warnings:?}"
            );
        }
    }

    #[test]
    fn socket_keys_fall_back_on_the_fleets() {
        let text = "[agents]\nsndbuf = 1\nrcvbuf = 2\n[broker]\nrcvbuf = 3\nimmediate = true\n";
        let (config, warnings) = config(text).unwrap();
        assert_eq!(config.socket.tcp_buffers, (Some(1), Some(3)));
        assert_eq!(warnings, [""; 0]);
    }

    #[test]
    fn keep_alive_probes_unless_it_is_turned_off_and_closes_only_if_asked_to() {
        for (text, expected) in [
            ("[broker]", Some((10, None))),
            ("[agents]\ntcp_keepalive = 1", Some((10, None))),
            ("[agents]\ntcp_keepalive_idle = 60", Some((60, None))),
            ("[broker]\ntcp_keepalive_cnt = -1", Some((10, None))),
            ("[broker]\ntcp_keepalive_cnt = 3", Some((10, Some(3)))),
            ("[broker]\ntcp_keepalive = 0", None),
        ] {
            let found = config(text).unwrap().0.socket.keep_alive;
            let found = found.map(|it| (it.idle.as_secs(), it.probes));
            assert_eq!(found, expected, "{text}");
        }
    }

    #[test]
    fn what_will_not_work_as_written_gets_a_warning() {
        let cases = [
            ("[agents]", "no [broker] section"),
            ("[broker]\nremote_edit = 1", "true or false"),
            (
                "[broker]\nipc = 'no'",
                "ipc = \"no\" in [broker]: it must be true or false",
            ),
            ("[broker]\nsettings_workers = 0", "1 or more"),
            ("[broker]\ntcp_keepalive_idle = 60000", "1 to 32767 seconds"),
            ("[broker]\ntcp_keepalive_cnt = 0", "1 to 127"),
            (
                "[broker]\nbackend_address = 'tcp://*:1'",
                "port 9091, but the backend is on port 1",
            ),
        ];
        for (text, expected) in cases {
            let warnings = config(text).unwrap().1;
            assert!(
                warnings.len() == 1 && warnings[0].contains(expected),
                "{warnings:?}"
            );
        }
    }

    #[test]
    fn a_bad_address_is_named() {
        let error = |text: &str| config(&format!("[broker]\n{text}")).unwrap_err().0;
        assert!(error("settings_address = 9092").starts_with("settings_address in [broker]: 9092"));
        assert!(error("backend_address = 'tcp://*:99999'").contains("99999"));
        assert!(error("backend_address = 'tcp://127.0.0.1:9090'").contains("both use"));
    }

    #[test]
    fn a_whitelist_that_cannot_be_read_never_allows_everybody() {
        let (good, _) = config("[broker]\nip_whitelist = ['10.0.0.1']").unwrap();
        assert_eq!(good.whitelist, [IpAddr::from([10, 0, 0, 1])]);
        for text in [
            "[broker]\nip_whitelist = ['10.0.0.0/8']",
            "[broker]\nip_whitelist = [1]",
            "[broker]\nip_whitelst = ['10.0.0.1']",
            "[broker]\nIP-White-List = ['10.0.0.1']",
            "[broker]\nwhitelist = ['10.0.0.1']",
            "[agents]\nip_whitelist = ['10.0.0.1']",
        ] {
            assert!(
                config(text).unwrap_err().0.contains("ip_whitelist"),
                "{text}"
            );
        }
    }
}
