//! Asks a server what it has, and keeps the earlier depths of its queues if the server does not.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::management::Management;
use super::topology::{DEPTH_PERIOD, DEPTH_SECONDS};
use super::{AmqpError, Exchange, Topology};

const PERIOD: Duration = Duration::from_secs(DEPTH_PERIOD as u64);
const MAX_DEPTHS: usize = (DEPTH_SECONDS / DEPTH_PERIOD) as usize;

/// What a server has, or why that cannot be seen.
pub type Survey = Result<Topology, AmqpError>;

/// For one virtual host that is asked more than once.
pub struct Surveyor {
    api: Management,
    vhost: String,
    /// By the queue's name, the oldest first.
    depths: HashMap<String, Vec<u64>>,
    sample_due: Instant,
}

impl Surveyor {
    /// It asks nothing yet.
    pub fn new(exchange: &Exchange, timeout: Duration) -> Result<Self, AmqpError> {
        Ok(Self {
            api: Management::new(exchange, timeout)?,
            vhost: exchange.vhost.clone(),
            depths: HashMap::new(),
            sample_due: Instant::now(),
        })
    }

    /// Asks the management API.
    pub fn survey(&mut self) -> Survey {
        // A failure forgets them, since nothing is known of the time until the next answer.
        let mut earlier = std::mem::take(&mut self.depths);
        let mut topology = Topology::ask(&self.api, &self.vhost)?;
        let is_due = Instant::now() >= self.sample_due;
        if is_due {
            self.sample_due = Instant::now() + PERIOD;
        }
        for queue in topology.queues_mut().filter(|it| it.depths.is_empty()) {
            let Some(depth) = queue.messages else {
                continue;
            };
            let mut depths = earlier.remove(&queue.name).unwrap_or_default();
            if is_due {
                depths.push(depth);
                depths.drain(..depths.len().saturating_sub(MAX_DEPTHS));
            }
            queue.depths.clone_from(&depths);
            self.depths.insert(queue.name.clone(), depths);
        }
        Ok(topology)
    }

    /// How long it is until a survey adds to that queue's depths. There is no wait for a queue whose
    /// depths the server keeps.
    pub fn wait_for_depth(&self, queue: &str) -> Option<Duration> {
        let wait = self.sample_due.saturating_duration_since(Instant::now());
        self.depths.contains_key(queue).then_some(wait)
    }
}
