//! Lets a burst through, and after that one at a time.

/// A token bucket. Its times are seconds on a clock that never jumps.
#[derive(Debug)]
pub(crate) struct RateLimit {
    burst: f64,
    period: f64,
    /// When it will have all its tokens back.
    full_at: f64,
}

impl RateLimit {
    pub(crate) fn new(burst: u32, period: f64) -> Self {
        Self {
            burst: burst.into(),
            period,
            full_at: f64::NEG_INFINITY,
        }
    }

    /// How many may pass now.
    pub(crate) fn allowed(&self, now: f64) -> usize {
        (self.burst - (self.full_at - now).max(0.0) / self.period) as usize
    }

    /// The seconds until one may.
    pub(crate) fn wait(&self, now: f64) -> f64 {
        (self.full_at - now - (self.burst - 1.0) * self.period).max(0.0)
    }

    pub(crate) fn count(&mut self, now: f64) {
        let next = self.full_at.max(now) + self.period;
        self.full_at = next.min(now + self.burst * self.period);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_a_burst_one_passes_in_each_period() {
        let mut limit = RateLimit::new(3, 10.0);
        for left in [3, 2, 1] {
            assert_eq!(limit.allowed(100.0), left);
            assert_eq!(limit.wait(100.0), 0.0);
            limit.count(100.0);
        }
        assert_eq!(limit.wait(104.0), 6.0);
        assert_eq!([104.0, 110.0, 999.0].map(|at| limit.allowed(at)), [0, 1, 3]);
    }
}
