//! Who may come in.

use std::net::IpAddr;

use crate::keys::{KeyPair, NamedKey, PublicKey};

#[derive(Clone, Default)]
pub(crate) struct Authenticator {
    /// With encryption: the broker's own pair, and the keys that get in.
    pub keys: Option<(KeyPair, Vec<NamedKey>)>,
    /// The tcp peers that are allowed; all if empty.
    pub whitelist: Vec<IpAddr>,
    /// Whether ipc peers need no key, even where tcp peers do.
    pub trusts_ipc: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Denial {
    Address,
    Key,
}

impl Authenticator {
    pub(super) fn own_pair(&self) -> Option<&KeyPair> {
        self.keys.as_ref().map(|(pair, _)| pair)
    }

    /// The pair with which a peer at that host must encrypt, if it must.
    pub(super) fn pair_for(&self, host: Option<IpAddr>) -> Option<&KeyPair> {
        if host.is_none() && self.trusts_ipc {
            return None;
        }
        self.own_pair()
    }

    /// Gives the name of the key, if there is one. `host` is absent over ipc, where the folder's
    /// permissions stand in for the whitelist.
    pub(super) fn decide(
        &self,
        host: Option<IpAddr>,
        key: Option<PublicKey>,
    ) -> Result<Option<&str>, Denial> {
        if host.is_some_and(|ip| !self.whitelist.is_empty() && !self.whitelist.contains(&ip)) {
            return Err(Denial::Address);
        }
        let (Some((_, keys)), Some(_)) = (&self.keys, self.pair_for(host)) else {
            return Ok(None);
        };
        let known = keys.iter().find(|named| Some(named.key) == key);
        known
            .map(|named| Some(named.name.as_str()))
            .ok_or(Denial::Key)
    }
}

impl Denial {
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Self::Address => "Address not allowed",
            Self::Key => "Unknown client key",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_is_always_needed_and_the_whitelist_only_over_tcp() {
        let known = PublicKey([1; 32]);
        let stranger = PublicKey([2; 32]);
        let listed = IpAddr::from([10, 0, 0, 1]);
        let other = IpAddr::from([10, 0, 0, 2]);
        let own = KeyPair {
            secret: [0; 32],
            public: PublicKey([0; 32]),
        };
        let keys = Some((
            own,
            vec![NamedKey {
                name: "pi".into(),
                key: known,
            }],
        ));
        let authenticator = Authenticator {
            keys,
            whitelist: vec![listed],
            trusts_ipc: false,
        };
        for (host, key, expected) in [
            (Some(listed), Some(known), Ok(Some("pi"))),
            (None, Some(known), Ok(Some("pi"))),
            (Some(other), Some(known), Err(Denial::Address)),
            (Some(listed), Some(stranger), Err(Denial::Key)),
            (None, None, Err(Denial::Key)),
        ] {
            assert_eq!(authenticator.decide(host, key), expected);
        }
    }
}
