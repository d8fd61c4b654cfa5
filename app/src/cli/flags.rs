//! Flags that more than one program takes.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use mads_core::broker::Encryption;
use mads_core::discovery::DEFAULT_ROOM;
use mads_core::keys::KeyFolder;
use mads_core::settings::Prefix;

/// How to run a broker.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct BrokerFlags {
    /// The settings file to serve
    #[arg(short, long, value_name = "FILE")]
    pub settings: Option<PathBuf>,

    /// Also run the processes of this director.toml, and stand in for its broker
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,

    /// The room to advertise on the local network [default: mads]
    #[arg(short, long, value_name = "NAME", num_args = 0..=1, default_missing_value = DEFAULT_ROOM)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub room: Option<String>,

    /// Do not advertise the broker, or listen for others
    #[arg(long)]
    pub no_discovery: bool,

    /// The broker's private folder, for all that must outlive a restart
    /// [default: one for each settings file, among the user's preferences]
    #[arg(long, value_name = "DIR")]
    pub state: Option<PathBuf>,
}

/// Where keys are, and whether to use them.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct KeyFlags {
    /// Encrypt, with this key pair [default: broker for a broker, client for a client]
    #[arg(long, global = true, value_name = "KEY", num_args = 0..=1, require_equals = true)]
    pub crypto: Option<Option<String>>,

    /// The folder of key files [default: etc under the prefix]
    #[arg(long = "keys_dir", global = true, value_name = "DIR", num_args = 0..=1)]
    pub keys_dir: Option<Option<PathBuf>>,

    /// The folder of an installed MADS, for its mads.ini, keys and attachments
    /// [default: the folder above this program]
    #[arg(long, global = true, value_name = "DIR")]
    pub prefix: Option<PathBuf>,
}

/// The same for a client, which also needs the broker's public key.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ClientKeyFlags {
    #[command(flatten)]
    pub own: KeyFlags,

    /// For a client, the name of the broker's public key [default: broker]
    #[arg(long = "key_broker", global = true, value_name = "NAME")]
    key_broker: Option<String>,

    /// The key pair with which to administer an encrypted broker [default: the client's]
    #[arg(long = "editor_key", global = true, value_name = "NAME")]
    editor_key: Option<String>,
}

impl ClientKeyFlags {
    /// The folder, the name of its own pair and that of the broker's key, if it is to encrypt.
    pub fn client_keys(&self) -> Option<(KeyFolder, String, String)> {
        Some(self.keys(self.own.key_name("client")?))
    }

    /// The same for an editor's key, if one is named.
    pub fn editor_keys(&self) -> Option<(KeyFolder, String, String)> {
        Some(self.keys(self.editor_key.clone()?))
    }

    fn keys(&self, own: String) -> (KeyFolder, String, String) {
        (
            self.own.folder(),
            own,
            self.key_broker.as_deref().unwrap_or("broker").to_owned(),
        )
    }
}

impl KeyFlags {
    pub fn prefix(&self) -> Prefix {
        self.prefix
            .as_deref()
            .map_or_else(Prefix::of_this_program, Prefix::at)
    }

    pub fn folder(&self) -> KeyFolder {
        KeyFolder::new(
            self.keys_dir
                .clone()
                .flatten()
                .unwrap_or_else(|| self.prefix().etc().into()),
        )
    }

    /// A broker's keys, if it is to encrypt.
    pub fn encryption(&self) -> Option<Encryption> {
        Some(Encryption::new(self.folder(), self.key_name("broker")?))
    }

    fn key_name(&self, default: &str) -> Option<String> {
        Some(self.crypto.clone()?.unwrap_or_else(|| default.to_owned()))
    }
}
