//! What is wrong with the queues of an exchange.

use super::Problem;
use crate::amqp::{DEPTH_PERIOD, QueueStatus};
use crate::settings::Severity;
use crate::text::{counted, excerpt};

/// A healthy queue holds a few messages, and what came in the last moments.
const FEW_MESSAGES: f64 = 10.0;
const FEW_SECONDS: f64 = 2.0;
/// A consumer is stuck if this many have waited for this many periods, and never became fewer.
const MANY_MESSAGES: u64 = 100;
const STUCK_PERIODS: usize = 4;

/// There is one if it keeps growing, or if its consumer has stopped working it off.
pub fn problem_of_queue(queue: &QueueStatus) -> Option<Problem> {
    let depth = queue
        .messages
        .filter(|&it| it as f64 > FEW_MESSAGES.max(FEW_SECONDS * queue.incoming))?;
    // From now backwards, for as long as it has not shrunk.
    let steps = Vec::from_iter(
        queue
            .depths
            .windows(2)
            .rev()
            .take_while(|pair| pair[0] <= pair[1]),
    );
    let rises = Vec::from_iter((0..steps.len()).filter(|&age| steps[age][0] < steps[age][1]));
    let is_growing = matches!(rises[..], [latest, .., first] if latest <= (first - latest).max(2));
    let is_read = queue.consumers != Some(0);
    let is_stuck = is_read
        && steps
            .get(STUCK_PERIODS - 1)
            .is_some_and(|pair| pair[0] >= MANY_MESSAGES);
    if !is_growing && !is_stuck {
        return None;
    }
    let name = excerpt(&queue.name, 80);
    let message = match is_read {
        true => format!("The queue {name} falls behind: its consumer is too slow, or is stuck."),
        false => format!("The queue {name} keeps growing, and nobody reads it."),
    };
    let periods = if is_growing {
        rises.last()? + 1
    } else {
        STUCK_PERIODS
    };
    let evidence = format!(
        "It holds {}, and has not shrunk for {} s.",
        counted(depth as usize, "message"),
        periods * DEPTH_PERIOD as usize
    );
    Some(Problem::new("falling-behind", Severity::Warning, message, evidence).of_agent(&queue.name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growth_and_a_stuck_consumer_count_but_a_burst_and_a_busy_queue_do_not() {
        let cases: [(&[u64], u64, f64, bool); 8] = [
            (&[0, 0, 40, 90, 90], 0, 10.0, true),
            (&[0, 20, 20, 20, 20, 40, 40, 40, 40], 0, 0.0, true),
            (&[0, 1964, 1964, 1964, 1964, 1964], 1, 0.0, true),
            (&[0, 1964, 1964, 1964, 1964, 1964], 0, 0.0, false),
            (&[0, 10, 30, 30, 30, 30, 30], 0, 0.0, false),
            (&[0, 500, 900, 1500, 1200], 1, 0.0, false),
            (&[0, 120, 130, 180], 1, 5000.0, false),
            (&[0, 1, 2, 3], 1, 0.0, false),
        ];
        for (depths, consumers, incoming, is_problem) in cases {
            let queue = QueueStatus {
                messages: depths.last().copied(),
                consumers: Some(consumers),
                incoming,
                depths: depths.into(),
                ..QueueStatus::default()
            };
            assert_eq!(problem_of_queue(&queue).is_some(), is_problem, "{depths:?}");
        }
    }
}
