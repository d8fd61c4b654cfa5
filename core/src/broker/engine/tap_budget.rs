//! How much of a flood is copied for a window, which shares the processor with the engine.

use std::hash::BuildHasher as _;

use foldhash::fast::FixedState;

const SLOTS: usize = 256;

/// For each core and second. Two cores then show 170,000 small messages, or 192 MiB.
const BYTES_PER_CORE: usize = 96 << 20;
/// Keeping a message takes as long as copying this much more.
const BYTES_PER_MESSAGE: usize = 1024;
/// Past the budget, each topic still has this much, so that a flood hides no slow topic.
const BYTES_PER_TOPIC: usize = 256 << 10;

/// Takes the start of each second whole, so that a flood is shown in long pieces.
pub(super) struct TapBudget {
    bytes_per_second: usize,
    second: i64,
    taken: usize,
    beyond: TopicBudget,
}

/// A little for each topic in each second.
pub(super) struct TopicBudget {
    second: i64,
    /// Topics whose names have the same hash share a place.
    taken: [usize; SLOTS],
}

impl TapBudget {
    pub(super) fn for_cores(cores: usize) -> Self {
        Self {
            bytes_per_second: BYTES_PER_CORE.saturating_mul(cores.max(2)),
            second: 0,
            taken: 0,
            beyond: TopicBudget::default(),
        }
    }

    pub(super) fn takes(&mut self, topic: &[u8], bytes: usize, arrived_at: f64) -> bool {
        if self.second != arrived_at as i64 {
            self.second = arrived_at as i64;
            self.taken = 0;
        }
        spend(&mut self.taken, bytes, self.bytes_per_second)
            || self.beyond.takes(topic, bytes, arrived_at)
    }
}

impl TopicBudget {
    pub(super) fn takes(&mut self, topic: &[u8], bytes: usize, arrived_at: f64) -> bool {
        if self.second != arrived_at as i64 {
            self.second = arrived_at as i64;
            self.taken = [0; SLOTS];
        }
        let slot = FixedState::default().hash_one(topic) as usize % SLOTS;
        spend(&mut self.taken[slot], bytes, BYTES_PER_TOPIC)
    }
}

impl Default for TopicBudget {
    fn default() -> Self {
        Self {
            second: 0,
            taken: [0; SLOTS],
        }
    }
}

/// Returns whether there was room.
fn spend(taken: &mut usize, bytes: usize, limit: usize) -> bool {
    let has_room = *taken < limit;
    if has_room {
        *taken = taken.saturating_add(bytes + BYTES_PER_MESSAGE);
    }
    has_room
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taken(budget: &mut TapBudget, topic: &str, count: usize, bytes: usize, at: f64) -> usize {
        (0..count)
            .filter(|_| budget.takes(topic.as_bytes(), bytes, at))
            .count()
    }

    #[test]
    fn half_as_much_again_as_the_promised_rates_is_taken_whole_even_on_one_core() {
        let mut budget = TapBudget::for_cores(1);
        assert_eq!(taken(&mut budget, "t", 150_000, 150, 1.0), 150_000);
        assert_eq!(taken(&mut budget, "t", 3000, 54_000, 2.0), 3000);
    }

    #[test]
    fn a_flood_is_cut_until_the_next_second_and_hides_no_slow_topic() {
        let mut budget = TapBudget::for_cores(2);
        assert_eq!(taken(&mut budget, "flood", 1000, 1 << 20, 7.0), 193);
        assert_eq!(taken(&mut budget, "slow", 200, 150, 7.5), 200);
        assert_eq!(taken(&mut budget, "flood", 10, 1 << 20, 7.9), 0);
        assert_eq!(taken(&mut budget, "flood", 10, 1 << 20, 8.0), 10);
    }
}
