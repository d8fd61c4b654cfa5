//! Checks that addresses can be used, and that agents are sent where the broker listens.

use super::{Checker, Fix, Severity};
use crate::settings::{Addresses, Endpoint, KeyType, SectionKind, keys_of, toml_string};

impl Checker<'_> {
    pub(super) fn check_addresses(&mut self) {
        for (section, table) in self.settings.sections() {
            let kind = self.settings.kind_of(section);
            for key in keys_of(kind, section).filter(|key| key.kind == KeyType::Address) {
                if let Some(text) = table.get(key.name).and_then(crate::Value::as_str) {
                    self.check_address(&[section, key.name], text);
                }
            }
            if kind == SectionKind::Broker
                && let Ok(addresses) = Addresses::of(self.settings, section)
            {
                self.check_clash(section, &addresses);
                if section == "broker" {
                    self.check_ports(&addresses);
                }
            }
        }
    }

    fn check_address(&mut self, path: &[&str; 2], text: &str) {
        let name = path[1];
        let is_file = path[1].ends_with("_ipc");
        let message = match text.parse::<Endpoint>() {
            Ok(Endpoint::Tcp { .. }) if is_file => format!("{name} must start with ipc://."),
            Ok(_) => return,
            Err(error) => format!("{error}."),
        };
        let scheme = if is_file { "ipc" } else { "tcp" };
        let guesses = [
            text.trim().to_owned(),
            format!("{scheme}://{}", text.trim()),
        ]
        .into_iter();
        let mut usable = guesses.filter(|guess| {
            guess.starts_with(scheme)
                && guess.matches("://").count() == 1
                && guess.parse::<Endpoint>().is_ok()
        });
        let fix = usable.next().map(|guess| self.set_text(path, &guess));
        self.add(Severity::Error, "address", path, message, fix);
    }

    fn check_clash(&mut self, section: &str, addresses: &Addresses) {
        let Some((first, second)) = addresses.clash() else {
            return;
        };
        let all = addresses.by_role();
        let key = second.address_key();
        let at = all[second as usize].1;
        let is_free = |port: &u16| all.iter().all(|(_, other)| other.port() != Some(*port));
        let free = at.port().and_then(|port| (port..=u16::MAX).find(is_free));
        let fix = at.host().zip(free).map(|(host, port)| {
            self.set_text(&[section, &key], &Endpoint::tcp(host, port).to_string())
        });
        let message = format!("{}_address and {key} both use {at}.", first.socket_name());
        self.add(Severity::Error, "address", &[section, &key], message, fix);
    }

    fn check_ports(&mut self, addresses: &Addresses) {
        let section = if self.settings.get(&["agents"]).is_some() {
            "agents"
        } else {
            "broker"
        };
        for (role, told, port) in addresses.port_mismatches(self.settings) {
            let key = role.address_key();
            let fix = self.settings.agents_address(role).ok().and_then(|at| {
                Some(self.set_text(
                    &["agents", &key],
                    &Endpoint::tcp(at.host()?, port).to_string(),
                ))
            });
            let message = format!(
                "[agents] sends each {role} to port {told}, but the broker listens on {port}."
            );
            self.add(
                Severity::Warning,
                "port-mismatch",
                &[section, &key],
                message,
                fix,
            );
        }
    }

    fn set_text(&self, path: &[&str], text: &str) -> Fix {
        Fix::set(path, toml_string(text, self.settings.source_of(path)))
    }
}
