//! From a network's identity to its key.

use std::collections::BTreeSet;
use std::path::Path;

use mads_core::discovery::DEFAULT_ROOM;
use mads_core::settings::Endpoint;
use mads_core::source::{Identity, JoinError, Network};

use super::kept;
use super::kept::is_file;
use crate::gui::model::preferences::Preferences;

/// The section of a settings file from which the window runs its broker.
const SECTION: &str = "broker";

#[derive(Clone, Debug)]
pub struct Recognition {
    pub(super) identity: Identity,
    pub(super) key: String,
    /// The addresses that have turned out to lead to it.
    addresses: Vec<String>,
    /// Other keys under which something of it may be kept.
    pub(super) merged: Vec<String>,
    /// The key of another network, to which the address led last time.
    pub(super) predecessor: Option<String>,
    pub(super) is_new: bool,
}

impl Recognition {
    /// A file that the window serves is its network's key.
    pub(super) fn of_file(path: &Path, preferences: &Preferences) -> Self {
        let identity = Identity::of_file(path, SECTION);
        let key = path.to_string_lossy().into_owned();
        Self {
            merged: Vec::from_iter(superseded_key(&identity, &key, preferences)),
            identity,
            key,
            addresses: Vec::new(),
            predecessor: None,
            is_new: false,
        }
    }

    /// It asks the broker. What is kept under an address goes to the first network that answers
    /// there, and to no other.
    pub(super) fn of_broker(
        network: &Network,
        address: String,
        preferences: &Preferences,
        folder: &Path,
        hears_rooms: bool,
    ) -> Result<Self, JoinError> {
        let identity = network.identity()?;
        let mut unclaimed = unclaimed_addresses(network, preferences, folder);
        unclaimed.retain(|other| *other != address);
        keep_those_of(network, &mut unclaimed, hears_rooms);
        if !preferences.reached.contains_key(&address) {
            let is_kept = kept::exists(&address, preferences, folder);
            unclaimed.insert(if is_kept { 0 } else { unclaimed.len() }, address.clone());
        }
        let mut files = preferences.files.iter().map(|it| &it.real_path);
        let known = files
            .find(|path| Identity::of_file(path, SECTION) == identity)
            .map(|path| path.to_string_lossy().into_owned())
            .or_else(|| preferences.networks.get(&identity).cloned());
        let is_new = known.is_none() && unclaimed.is_empty();
        let key = known
            .or_else(|| unclaimed.first().cloned())
            .unwrap_or_else(|| format!("network:{identity}"));

        let mut merged = unclaimed.clone();
        merged.retain(|other| *other != key);
        merged.extend(superseded_key(&identity, &key, preferences));
        let last = preferences.reached.get(&address);
        let predecessor = last.filter(|last| **last != key && !merged.contains(last));
        Ok(Self {
            predecessor: predecessor.cloned(),
            identity,
            key,
            addresses: [unclaimed, vec![address]].concat(),
            merged,
            is_new,
        })
    }

    pub(super) fn united(identity: Identity, new: String, earlier: String) -> Self {
        Self {
            identity,
            key: earlier,
            addresses: Vec::new(),
            merged: vec![new],
            predecessor: None,
            is_new: false,
        }
    }

    pub fn is_of_other_network(&self) -> bool {
        self.predecessor.is_some()
    }

    /// Leaves what is under that key to be merged another time.
    pub(super) fn postpone(&mut self, key: &str) {
        self.merged.retain(|it| it != key);
        self.addresses.retain(|it| it != key);
    }

    pub(super) fn is_noted_in(&self, preferences: &Preferences) -> bool {
        let is_key = |key: Option<&String>| key == Some(&self.key);
        let mut addresses = self.addresses.iter();
        addresses.all(|address| is_key(preferences.reached.get(address)))
            && (is_file(&self.key) || is_key(preferences.networks.get(&self.identity)))
    }

    pub(super) fn note_in(&self, preferences: &mut Preferences) {
        let Preferences {
            networks,
            reached,
            recorded,
            ..
        } = preferences;
        let keys = networks
            .values_mut()
            .chain(reached.values_mut())
            .chain(recorded.iter_mut().map(|(_, key)| key));
        for key in keys.filter(|key| self.merged.contains(key)) {
            key.clone_from(&self.key);
        }
        networks
            .entry(self.identity.clone())
            .or_insert_with(|| self.key.clone());
        for address in &self.addresses {
            reached.insert(address.clone(), self.key.clone());
        }
    }
}

/// The key that a network had before the window first served its file.
fn superseded_key(identity: &Identity, key: &str, preferences: &Preferences) -> Option<String> {
    let earlier = preferences.networks.get(identity)?;
    (earlier != key && !is_file(earlier)).then(|| earlier.clone())
}

/// Addresses under which something is kept that no network has claimed.
fn unclaimed_addresses(network: &Network, preferences: &Preferences, folder: &Path) -> Vec<String> {
    let mut addresses = BTreeSet::from([network.uri().to_string(), format!("room:{DEFAULT_ROOM}")]);
    addresses.extend(preferences.connections.iter().map(|it| it.address.clone()));
    addresses.extend(preferences.plots.keys().cloned());
    if let Some(port) = network.uri().port() {
        let loopback = ["localhost", "127.0.0.1"];
        addresses.extend(loopback.map(|host| Endpoint::tcp(host, port).to_string()));
    }
    addresses.retain(|address| {
        (address.starts_with("tcp://") || is_room(address))
            && !preferences.reached.contains_key(address)
            && kept::exists(address, preferences, folder)
    });
    Vec::from_iter(addresses)
}

/// Drops the addresses that do not lead to this broker now. No other broker is contacted.
fn keep_those_of(network: &Network, addresses: &mut Vec<String>, hears_rooms: bool) {
    let mut room = None;
    if hears_rooms && addresses.iter().any(|it| is_room(it)) {
        room = network.room();
    }
    addresses.retain(|address| {
        let address = address.parse();
        address.is_ok_and(|it| network.is_at(&it) || room.as_ref() == Some(&it))
    });
}

fn is_room(address: &str) -> bool {
    address.starts_with("room:")
}
