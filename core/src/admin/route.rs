//! How an administrator reaches a broker, and which settings would end that.

use std::net::IpAddr;

use crate::keys::PublicKey;
use crate::settings::{BrokerConfig, Endpoint, Settings};

/// What a link to a broker depends on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    pub(super) section: String,
    /// Whether it is reached over a socket file, and so from its own computer.
    pub is_ipc: bool,
    /// Our address, as the broker sees it.
    pub(super) caller: Option<IpAddr>,
    /// Where it is looked for, unless that is by its room.
    pub(super) settings_port: Option<u16>,
    /// The keys that the link uses.
    pub keys: Vec<PublicKey>,
}

impl Route {
    /// Why a broker that ran with these settings could no longer be administered this way.
    pub fn obstacle_in(&self, settings: &Settings) -> Option<String> {
        let (config, _) = BrokerConfig::of(settings, &self.section).ok()?;
        let is_out_of_reach = |at: &Endpoint| {
            at.port().is_none()
                || (at.is_local() && self.caller.is_some_and(|ip| !ip.is_loopback()))
        };
        let own = &config.addresses.settings;
        Some(match &config.edit.address {
            _ if self
                .settings_port
                .is_some_and(|port| own.port() != Some(port)) =>
            {
                format!("the settings address moves to {own}")
            }
            None if self.is_ipc && !config.ipc.enabled => "ipc is off".to_owned(),
            _ if self.is_ipc => return None,
            None => "remote_edit is off".to_owned(),
            Some(at) if is_out_of_reach(at) => {
                format!("edit_address, {at}, cannot be reached from here")
            }
            Some(_) if is_out_of_reach(own) => {
                format!("settings_address, {own}, cannot be reached from here")
            }
            Some(_) => {
                let caller = self
                    .caller
                    .filter(|ip| !config.whitelist.is_empty() && !config.whitelist.contains(ip))?;
                format!("ip_whitelist lacks this computer, {caller}")
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_change_that_would_end_a_link_is_named() {
        let desk = Route {
            section: "broker".into(),
            caller: Some([10, 0, 0, 2].into()),
            settings_port: Some(9092),
            ..Route::default()
        };
        let open = "[broker]\nsettings_address = 'tcp://*:9092'\nremote_edit = true\nedit_address = 'tcp://*:9094'\n";
        for (old, new, obstacle) in [
            ("9094", "9095", None),
            ("true", "true\nip_whitelist = ['10.0.0.2']", None),
            (
                "true",
                "true\nip_whitelist = ['10.0.0.3']",
                Some("ip_whitelist lacks"),
            ),
            ("true", "false", Some("remote_edit is off")),
            ("edit_address", "#", Some("edit_address")),
            ("*:9092", "127.0.0.1:9092", Some("settings_address")),
            ("9092", "7092", Some("the settings address moves")),
        ] {
            let found = desk.obstacle_in(&Settings::parse(open.replace(old, new)).unwrap());
            assert_eq!(
                found
                    .as_deref()
                    .zip(obstacle)
                    .map(|(found, start)| found.starts_with(start)),
                obstacle.map(|_| true)
            );
            assert_eq!(found.is_some(), obstacle.is_some(), "{new}");
        }
        let local = Route {
            is_ipc: true,
            caller: None,
            ..desk
        };
        assert_eq!(
            local
                .obstacle_in(&Settings::parse("[broker]\nipc = false").unwrap())
                .unwrap(),
            "ipc is off"
        );
    }
}
