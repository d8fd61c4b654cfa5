//! Agents that start as MADS's do, and a site that can be administered.

use mads_core::admin::{Client, Login};
use mads_core::source::JoinOptions;

use super::{Site, publish, until};

/// The password of [`Site::open_to_editors`].
pub const PASSWORD: &str = "open sesame";
/// Its file, at the least cost.
const VERIFIER: &str = "mads-edit-password v1 argon2id13 1 8192 AAECAwQFBgcICQoLDA0ODw== \
    0/XHj8I2qe0nZIGP2R4gI6kZTGZtgbrKALDfAz/SicU= od6urvbrwM1rztKa43AntAdrEIQAff4FWZtP1U0O7U4=\n";

pub struct Agent {
    pub publisher: zmq::Socket,
    pub subscriber: zmq::Socket,
}

impl Site {
    /// Dropping it is like killing it.
    pub fn agent(&self, name: &str, prefixes: &[&str]) -> Agent {
        until("the settings", || self.served_to(name).is_some());
        let publisher = self.publisher("agent_event");
        let subscriber = self.subscriber("control");
        for prefix in prefixes {
            subscriber.set_subscribe(prefix.as_bytes()).unwrap();
        }
        publish(
            &publisher,
            "agent_event",
            &format!(r#"{{"name":"{name}","event":"startup","version":"v3.0.0"}}"#),
        );
        Agent {
            publisher,
            subscriber,
        }
    }

    /// Turns on remote editing, also for later calls of `write`, and gives the port.
    pub fn open_to_editors(&mut self) -> u16 {
        let port = mads_core::settings::free_ports().unwrap()[0];
        self.add_broker_keys(format!(
            "remote_edit = true\nedit_address = \"tcp://127.0.0.1:{port}\"\n"
        ));
        std::fs::write(self.folder.path().join("mads.ini.edit_password"), VERIFIER).unwrap();
        port
    }

    /// One who has the password.
    pub fn administrator(&self) -> Client {
        let login = Login {
            password: Some(PASSWORD.to_owned().into()),
            editor: None,
        };
        Client::new(self.uri().parse().unwrap(), &JoinOptions::default(), login)
    }

    /// Turns on the socket files, in a folder of its own.
    pub fn use_ipc(&self) {
        let keys = format!("ipc_dir = '{}'\n", self.folder.path().join("run").display());
        std::fs::write(self.path(), self.read().replace("ipc = false\n", &keys)).unwrap();
    }

    fn add_broker_keys(&mut self, keys: String) {
        std::fs::write(
            self.path(),
            self.read()
                .replace("ipc = false\n", &format!("ipc = false\n{keys}")),
        )
        .unwrap();
        self.broker_keys += &keys;
    }
}
