//! The calls with which `omq-proto` encrypts, passed on to libsodium.

#![expect(unsafe_code, reason = "this crate is the foreign interface")]

use std::fmt;
use std::sync::Once;

use libsodium_sys as sodium;
use zeroize::Zeroizing;

/// A box was changed, or was sealed with another key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error;

/// A key for XSalsa20-Poly1305.
pub struct SecretBox(Zeroizing<[u8; 32]>);

/// The same, made from the secret that two key pairs share.
pub type BoxKey = SecretBox;

impl SecretBox {
    /// Takes a random key.
    pub fn from_key(key: &[u8; 32]) -> Self {
        static CHOICE_OF_CODE: Once = Once::new();
        // SAFETY: it takes nothing. If it fails, libsodium uses its portable code.
        CHOICE_OF_CODE.call_once(|| _ = unsafe { sodium::sodium_init() });
        Self(Zeroizing::new(*key))
    }

    /// There is none for a secret of all zeros, which a peer can force with a weak public key.
    pub fn from_shared_secret(secret: &[u8; 32]) -> Option<Self> {
        let mut key = Zeroizing::new([0; 32]);
        let input = [0; 16];
        // SAFETY: each array has the length that libsodium needs, and null selects its constants.
        let is_zero = unsafe {
            sodium::crypto_core_hsalsa20(
                key.as_mut_ptr(),
                input.as_ptr(),
                secret.as_ptr(),
                std::ptr::null(),
            );
            sodium::sodium_is_zero(secret.as_ptr(), secret.len()) == 1
        };
        (!is_zero).then(|| Self::from_key(&key))
    }

    /// Encrypts in place, and returns the tag.
    pub fn encrypt_detached(&self, nonce: &[u8; 24], bytes: &mut [u8]) -> [u8; 16] {
        let mut tag = [0; 16];
        let length = bytes.len() as u64;
        let bytes = bytes.as_mut_ptr();
        // SAFETY: each array has the length that libsodium needs, and it can work in place.
        unsafe {
            sodium::crypto_secretbox_detached(
                bytes,
                tag.as_mut_ptr(),
                bytes,
                length,
                nonce.as_ptr(),
                self.0.as_ptr(),
            )
        };
        tag
    }

    /// Decrypts in place, if the tag is right.
    pub fn decrypt_detached(
        &self,
        nonce: &[u8; 24],
        bytes: &mut [u8],
        tag: &[u8; 16],
    ) -> Result<(), Error> {
        let length = bytes.len() as u64;
        let bytes = bytes.as_mut_ptr();
        // SAFETY: as for encrypting.
        let outcome = unsafe {
            sodium::crypto_secretbox_open_detached(
                bytes,
                bytes,
                tag.as_ptr(),
                length,
                nonce.as_ptr(),
                self.0.as_ptr(),
            )
        };
        if outcome == 0 { Ok(()) } else { Err(Error) }
    }
}

/// Leaves out the key.
impl fmt::Debug for SecretBox {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SecretBox").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unchanged_box_opens_and_a_secret_of_zeros_gives_no_key() {
        let key = BoxKey::from_shared_secret(&[1; 32]).unwrap();
        for length in [1, 32, 33, 5000] {
            let mut bytes = vec![7; length];
            let tag = key.encrypt_detached(&[2; 24], &mut bytes);
            let mut changed = bytes.clone();
            changed[length - 1] ^= 1;
            assert_eq!(
                key.decrypt_detached(&[2; 24], &mut changed, &tag),
                Err(Error)
            );
            assert_eq!(key.decrypt_detached(&[3; 24], &mut bytes, &tag), Err(Error));
            assert_eq!(key.decrypt_detached(&[2; 24], &mut bytes, &tag), Ok(()));
            assert_eq!(bytes, vec![7; length]);
        }
        assert!(BoxKey::from_shared_secret(&[0; 32]).is_none());
    }
}
