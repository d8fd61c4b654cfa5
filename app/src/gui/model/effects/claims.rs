//! Keeps a feature's claims on the store in step with what it shows.

use mads_core::store::Claim;

pub struct Claims<K> {
    wanted: Vec<K>,
    held: Vec<Claim>,
}

impl<K> Default for Claims<K> {
    fn default() -> Self {
        Self {
            wanted: Vec::new(),
            held: Vec::new(),
        }
    }
}

impl<K: Clone + PartialEq> Claims<K> {
    /// The new claims are made before the old ones go, so the store keeps what both want.
    pub fn keep(&mut self, wanted: Vec<K>, claim: impl Fn(K) -> Claim) {
        if wanted != self.wanted {
            self.held = wanted.iter().cloned().map(claim).collect();
            self.wanted = wanted;
        }
    }
}
