//! How an editor proves that it knows the password, and how the broker signs its reply.

use std::io;

use argon2::{Algorithm, Argon2, Params, Version};
use hmac::{Hmac, KeyInit as _, Mac as _};
use sha2::{Digest as _, Sha256};
use subtle::ConstantTimeEq as _;

use super::{Password, Verifier};

pub(crate) type Digest = [u8; 32];
pub(crate) type Nonce = [u8; 32];
pub(crate) type Salt = [u8; 16];

/// How much work Argon2id does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cost {
    pub passes: u32,
    pub bytes: u32,
}

/// What an editor derives from the password. That is slow, so it is kept.
#[derive(Clone)]
pub(crate) struct ClientSecrets {
    pub salt: Salt,
    pub cost: Cost,
    client_key: Digest,
    pub(super) server_key: Digest,
}

/// The part of a request that its proof and the signature of its reply cover.
pub(crate) struct Transcript(Vec<u8>);

impl Cost {
    pub(super) const USUAL: Self = Self {
        passes: 3,
        bytes: 256 << 20,
    };

    /// Only within MADS's limits, so that a broker cannot exhaust an editor's memory.
    pub(crate) fn new(passes: u32, bytes: u32) -> Option<Self> {
        ((1..=4).contains(&passes) && (8192..=1 << 30).contains(&bytes))
            .then_some(Self { passes, bytes })
    }
}

impl Transcript {
    pub(crate) fn new(nonces: [&Nonce; 2], command: &[u8], arguments: &[impl AsRef<[u8]>]) -> Self {
        Self(
            [
                b"mads-edit-v1",
                &nonces[0][..],
                nonces[1],
                command,
                &[0],
                &digest(arguments),
            ]
            .concat(),
        )
    }

    fn sign(&self, server_key: &Digest, reply: &[impl AsRef<[u8]>]) -> Digest {
        mac(server_key, &[&self.0[..], &digest(reply)].concat())
    }

    /// Turns a client key into its proof, and a proof back into the key.
    fn mask(&self, stored_key: &Digest, bytes: &Digest) -> Digest {
        let mask = mac(stored_key, &self.0);
        std::array::from_fn(|index| bytes[index] ^ mask[index])
    }
}

impl ClientSecrets {
    pub(crate) fn derive(password: &Password, salt: Salt, cost: Cost) -> io::Result<Self> {
        let mut salted: Digest = [0; 32];
        Params::new(cost.bytes / 1024, cost.passes, 1, None)
            .map(|params| Argon2::new(Algorithm::Argon2id, Version::V0x13, params))
            .and_then(|argon| {
                argon.hash_password_into(password.reveal().as_bytes(), &salt, &mut salted)
            })
            .map_err(io::Error::other)?;
        Ok(Self {
            salt,
            cost,
            client_key: mac(&salted, b"Client Key"),
            server_key: mac(&salted, b"Server Key"),
        })
    }

    pub(super) fn stored_key(&self) -> Digest {
        Sha256::digest(self.client_key).into()
    }

    pub(crate) fn prove(&self, transcript: &Transcript) -> Digest {
        transcript.mask(&self.stored_key(), &self.client_key)
    }

    pub(crate) fn is_signed(
        &self,
        transcript: &Transcript,
        reply: &[Vec<u8>],
        signature: &[u8],
    ) -> bool {
        transcript
            .sign(&self.server_key, reply)
            .ct_eq(signature)
            .into()
    }
}

impl Verifier {
    pub(crate) fn accepts(&self, transcript: &Transcript, proof: &Digest) -> bool {
        let client_key = transcript.mask(&self.stored_key, proof);
        Sha256::digest(client_key)[..]
            .ct_eq(&self.stored_key)
            .into()
    }

    pub(crate) fn sign(&self, transcript: &Transcript, reply: &[impl AsRef<[u8]>]) -> Digest {
        transcript.sign(&self.server_key, reply)
    }
}

pub(crate) fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(bytes)
}

fn mac(key: &Digest, text: &[u8]) -> Digest {
    #[allow(clippy::expect_used, reason = "HMAC takes a key of any length")]
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("a key of 32 bytes");
    mac.chain_update(text).finalize().into_bytes().into()
}

/// Each frame counts with its length, so that no two lists have the same bytes.
fn digest(frames: &[impl AsRef<[u8]>]) -> Digest {
    let add = |hash: Sha256, frame: &[u8]| {
        hash.chain_update((frame.len() as u64).to_be_bytes())
            .chain_update(frame)
    };
    frames
        .iter()
        .map(AsRef::as_ref)
        .fold(Sha256::new(), add)
        .finalize()
        .into()
}
