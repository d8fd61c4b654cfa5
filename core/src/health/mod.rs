//! How a network is doing: facts go in, and problems come out.

mod agent;
mod boards;
mod check;
mod compatibility;
mod diagnosis;
mod doctor;
mod hold_up;
mod judging;
mod network;
mod peer;
mod problem;
mod processes;
mod queues;
mod receivers;
mod reception;
mod rhythm;
mod roll_call;
mod runs;
mod sender_clock;
mod silence;
mod system;
#[cfg(test)]
mod tests;
mod topics;

pub(crate) use agent::ADMINISTRATOR;
pub use agent::{
    AgentKey, AgentState, AgentStatus, Change, ChangeKind, Loss, ReportedError, Silence, is_tool,
};
pub(crate) use boards::BOARD_VERSION;
pub use boards::too_long_for_board;
pub use check::Check;
use check::Checks;
pub use compatibility::readable_encoding;
pub use diagnosis::{Observation, why_nothing_arrives};
pub use doctor::Examination;
pub(crate) use doctor::problems_of_computer;
pub(crate) use judging::problems_of_agents;
pub use peer::{Count, Identity, Peer, Traffic};
pub(crate) use problem::{Facts, Request};
pub use problem::{Problem, Remedy};
pub(crate) use processes::problems_of_plan;
pub use queues::{is_queue_undecided, problem_of_queue};
pub use receivers::{feeders_of, receivers_of};
use reception::Subscriber;
pub use reception::{Answer, Listener, Reason, Reception, Share, Supply, listeners};
pub(crate) use rhythm::Pauses;
pub use roll_call::{Instruction, Response, RollCall};
pub use runs::{problems_of_exchange, sort_problems_of_runs};
pub(crate) use sender_clock::{SenderClock, TOLERATED_SECONDS, offset_of_event, offset_of_stamp};
pub(crate) use silence::Silences;
pub(crate) use topics::problems_of_file;

/// Such values are left out of a status, which may list thousands of agents.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
