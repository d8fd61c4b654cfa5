//! Checks that a request comes from somebody who knows the password. It reads no clock.

use std::collections::VecDeque;
use std::io;

use crate::password::proof::{self, Nonce, Transcript};
use crate::password::{Verifier, to_base64};

const MAX_NONCES: usize = 256;
const NONCE_SECONDS: f64 = 60.0;
const MAX_FAILURES: u32 = 5;
pub(super) const LOCKOUT_SECONDS: f64 = 30.0;

#[derive(Default)]
pub(super) struct Gate {
    /// Those that can still be used, with their times; the oldest first.
    nonces: VecDeque<(Nonce, f64)>,
    failures: u32,
    locked_at: Option<f64>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Rejection {
    /// It was not judged: it is malformed or a replay, or it came during a lockout.
    Ignored,
    Wrong,
    /// It was wrong, and has begun a lockout.
    Locking,
}

impl Gate {
    /// The reply to `hello`.
    pub(super) fn challenge(
        &mut self,
        verifier: &Verifier,
        now: f64,
    ) -> io::Result<serde_json::Value> {
        let nonce = proof::random()?;
        self.nonces
            .drain(..self.nonces.len().saturating_sub(MAX_NONCES - 1));
        self.nonces.push_back((nonce, now));
        Ok(serde_json::json!({
            "auth": "password",
            "memlimit": verifier.cost.bytes,
            "nonce": to_base64(&nonce),
            "opslimit": verifier.cost.passes,
            "salt": to_base64(&verifier.salt),
        }))
    }

    pub(super) fn check(
        &mut self,
        verifier: &Verifier,
        auth: &[u8],
        command: &[u8],
        arguments: &[impl AsRef<[u8]>],
        now: f64,
    ) -> Result<Transcript, Rejection> {
        let ([ours, theirs, proof], []) = auth.as_chunks() else {
            return Err(Rejection::Ignored);
        };
        let place = self.nonces.iter().position(|(nonce, _)| nonce == ours);
        let is_live = place
            .and_then(|place| self.nonces.remove(place))
            .is_some_and(|(_, at)| now - at <= NONCE_SECONDS);
        if !is_live || self.locked_at.is_some_and(|at| now - at < LOCKOUT_SECONDS) {
            return Err(Rejection::Ignored);
        }
        let transcript = Transcript::new([ours, theirs], command, arguments);
        if verifier.accepts(&transcript, proof) {
            self.failures = 0;
            return Ok(transcript);
        }
        self.failures = (self.failures + 1) % MAX_FAILURES;
        if self.failures > 0 {
            return Err(Rejection::Wrong);
        }
        self.locked_at = Some(now);
        Err(Rejection::Locking)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::password::proof::{ClientSecrets, Cost};
    use crate::password::{Password, from_base64};

    struct Rig(Gate, Verifier);

    fn cheap() -> Cost {
        Cost::new(1, 8192).unwrap()
    }

    impl Rig {
        fn new() -> Self {
            Self(
                Gate::default(),
                Verifier::new(&"right".to_owned().into(), [7; 16], cheap()).unwrap(),
            )
        }

        fn hello(&mut self, now: f64) -> Nonce {
            from_base64(
                self.0.challenge(&self.1, now).unwrap()["nonce"]
                    .as_str()
                    .unwrap(),
            )
            .unwrap()
        }

        /// Sends that command and text, with a proof that was made for `put` and `a`.
        fn send(
            &mut self,
            password: &str,
            nonce: Nonce,
            [command, text]: [&str; 2],
            now: f64,
        ) -> Result<(), Rejection> {
            let secrets =
                ClientSecrets::derive(&Password::from(password.to_owned()), [7; 16], cheap())
                    .unwrap();
            let auth = [
                nonce,
                [2; 32],
                secrets.prove(&Transcript::new([&nonce, &[2; 32]], b"put", &["a"])),
            ]
            .concat();
            self.0
                .check(&self.1, &auth, command.as_bytes(), &[text], now)
                .map(drop)
        }

        fn tries(&mut self, password: &str, now: f64) -> Result<(), Rejection> {
            let nonce = self.hello(now);
            self.send(password, nonce, PUT, now)
        }
    }

    const PUT: [&str; 2] = ["put", "a"];

    #[test]
    fn a_nonce_works_once_whether_its_proof_was_right_or_wrong() {
        let mut rig = Rig::new();
        for (first, outcome) in [("right", Ok(())), ("guess", Err(Rejection::Wrong))] {
            let nonce = rig.hello(0.0);
            assert_eq!(rig.send(first, nonce, PUT, 0.0), outcome);
            assert_eq!(rig.send("right", nonce, PUT, 0.0), Err(Rejection::Ignored));
        }
    }

    #[test]
    fn a_proof_holds_only_for_its_own_command_and_text() {
        let mut rig = Rig::new();
        for changed in [["put", "b"], ["get", "a"]] {
            let nonce = rig.hello(0.0);
            assert_eq!(
                rig.send("right", nonce, changed, 0.0),
                Err(Rejection::Wrong)
            );
        }
    }

    #[test]
    fn the_first_of_257_nonces_is_gone_and_so_is_one_after_a_minute() {
        let mut rig = Rig::new();
        let nonces = Vec::from_iter((0..257).map(|_| rig.hello(0.0)));
        assert_eq!(
            rig.send("right", nonces[0], PUT, 0.0),
            Err(Rejection::Ignored)
        );
        assert_eq!(rig.send("right", nonces[1], PUT, 60.0), Ok(()));
        assert_eq!(
            rig.send("right", nonces[2], PUT, 61.0),
            Err(Rejection::Ignored)
        );
    }

    #[test]
    fn five_wrong_proofs_in_a_row_lock_out_the_right_password_for_30_s() {
        let mut rig = Rig::new();
        for last in ["right", "guess"] {
            (0..4).for_each(|_| assert_eq!(rig.tries("guess", 0.0), Err(Rejection::Wrong)));
            assert_eq!(
                rig.tries(last, 0.0).err(),
                (last == "guess").then_some(Rejection::Locking)
            );
        }
        assert_eq!(
            [29.0, 30.0].map(|now| rig.tries("right", now)),
            [Err(Rejection::Ignored), Ok(())]
        );
    }
}
