//! What is wrong with the queues of an exchange.

use super::Problem;
use crate::Severity;
use crate::amqp::{DEPTH_PERIOD, QueueStatus};
use crate::text::{counted, excerpt, list};

/// A healthy queue holds a few messages, and what came in the last moments.
const FEW_MESSAGES: u64 = 10;
const FEW_SECONDS: f64 = 2.0;
/// A queue is growing once it has risen twice, which takes this many periods.
const GROWTH_PERIODS: usize = 2;
/// A consumer is stuck if this many have waited for this many periods, and never became fewer.
const MANY_MESSAGES: u64 = 100;
const STUCK_PERIODS: usize = 4;

/// There is one if it is full, if it keeps growing, or if its consumer has stopped working it off.
pub fn problem_of_queue(queue: &QueueStatus) -> Option<Problem> {
    problem_of_queue_as(queue, &format!("The queue {}", excerpt(&queue.name, 80)))
}

/// The same, where `subject` begins its sentence.
pub(super) fn problem_of_queue_as(queue: &QueueStatus, subject: &str) -> Option<Problem> {
    let holding = format!("It holds {}", counted(queue.messages? as usize, "message"));
    let problem = |message: String, evidence: String| {
        Problem::new("falling-behind", Severity::Warning, message, evidence).of_agent(&queue.name)
    };
    if queue.is_full {
        let message = format!("{subject} is full, or nearly, and then drops its oldest.");
        return Some(problem(message, format!("{holding}.")));
    }
    backlog(queue)?;
    let seconds = periods_of_growth(queue).or(periods_stuck(queue))? * DEPTH_PERIOD as usize;
    let message = match queue.is_read() {
        Some(true) if queue.readers.is_empty() => {
            format!("{subject} falls behind: its consumer is too slow, or is stuck.")
        }
        Some(true) => format!(
            "{subject} falls behind: its consumer, {}, is too slow, or is stuck.",
            list(&queue.readers, 3)
        ),
        Some(false) => format!("{subject} keeps growing, and nobody reads it."),
        None => format!("{subject} keeps growing."),
    };
    let evidence = format!("{holding}, and has not shrunk for {seconds} s.");
    Some(problem(message, evidence))
}

/// Whether it has a backlog, and too few earlier depths to tell if that is a problem.
pub fn is_queue_undecided(queue: &QueueStatus) -> bool {
    let Some(depth) = backlog(queue) else {
        return false;
    };
    let steps = steps_without_shrinking(queue);
    let has_shrunk = steps.len() + 1 < queue.depths.len();
    let has_risen = steps.iter().any(|pair| pair[0] < pair[1]);
    let may_be_stuck = queue.is_read() == Some(true) && depth >= MANY_MESSAGES;
    let needed = if has_risen || may_be_stuck {
        STUCK_PERIODS
    } else {
        GROWTH_PERIODS
    };
    !has_shrunk && steps.len() < needed && problem_of_queue(queue).is_none()
}

/// Its depth, if that is more than a healthy queue has. A stream's says nothing of its readers.
fn backlog(queue: &QueueStatus) -> Option<u64> {
    let depth = queue.messages?;
    let is_recent = queue
        .incoming
        .is_some_and(|rate| depth as f64 <= FEW_SECONDS * rate);
    (depth > FEW_MESSAGES && !is_recent && !queue.is_stream).then_some(depth)
}

/// Pairs of depths from now backwards.
fn steps_without_shrinking(queue: &QueueStatus) -> Vec<&[u64]> {
    let steps = queue.depths.windows(2).rev();
    steps.take_while(|pair| pair[0] <= pair[1]).collect()
}

fn periods_of_growth(queue: &QueueStatus) -> Option<usize> {
    // With no rate to judge them by, messages that are being worked on may be mere traffic.
    if queue.incoming.is_none() && queue.undelivered.is_some_and(|it| it <= FEW_MESSAGES) {
        return None;
    }
    let steps = steps_without_shrinking(queue);
    let rises = Vec::from_iter((0..steps.len()).filter(|&age| steps[age][0] < steps[age][1]));
    match rises[..] {
        [latest, .., first] if latest <= (first - latest).max(GROWTH_PERIODS) => Some(first + 1),
        _ => None,
    }
}

fn periods_stuck(queue: &QueueStatus) -> Option<usize> {
    let oldest = steps_without_shrinking(queue).get(STUCK_PERIODS - 1)?[0];
    (queue.is_read() == Some(true) && oldest >= MANY_MESSAGES).then_some(STUCK_PERIODS)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As a server without statistics gives it.
    fn uncounted(depths: &[u64], unacknowledged: u64) -> QueueStatus {
        QueueStatus {
            messages: depths.last().copied(),
            undelivered: depths.last().map(|it| it - unacknowledged),
            depths: depths.into(),
            ..QueueStatus::default()
        }
    }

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
                incoming: Some(incoming),
                depths: depths.into(),
                ..QueueStatus::default()
            };
            assert_eq!(problem_of_queue(&queue).is_some(), is_problem, "{depths:?}");
            let stream = QueueStatus {
                is_stream: true,
                ..queue
            };
            assert!(problem_of_queue(&stream).is_none() && !is_queue_undecided(&stream));
        }
    }

    #[test]
    fn an_unknown_rate_or_number_of_consumers_is_not_taken_for_any_figure() {
        let said = |depths, unacknowledged| {
            problem_of_queue(&uncounted(depths, unacknowledged)).map(|it| it.message)
        };
        assert!(said(&[20, 70, 120], 0).unwrap().ends_with("keeps growing."));
        assert!(said(&[500; 5], 5).unwrap().contains("stuck"));
        assert_eq!(said(&[500; 5], 0), None);
        assert_eq!(said(&[120, 130, 180], 180), None);
    }

    #[test]
    fn a_backlog_is_watched_only_until_it_can_be_judged() {
        let cases: [(&[u64], u64, bool); 8] = [
            (&[5], 0, false),
            (&[50], 0, true),
            (&[50, 40], 0, false),
            (&[50, 50, 50], 0, false),
            (&[50, 50, 90], 0, true),
            (&[50, 70, 90], 0, false),
            (&[500; 4], 5, true),
            (&[500; 5], 5, false),
        ];
        for (depths, unacknowledged, is_undecided) in cases {
            let queue = uncounted(depths, unacknowledged);
            assert_eq!(is_queue_undecided(&queue), is_undecided, "{depths:?}");
        }
    }
}
