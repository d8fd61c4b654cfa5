//! How a network is doing: facts go in, and problems come out.

mod agent;
mod boards;
mod check;
mod compatibility;
mod diagnosis;
mod doctor;
mod network;
mod peer;
mod problem;
mod queues;
mod receivers;
mod reception;
mod runs;
mod system;
#[cfg(test)]
mod tests;
mod topics;

pub(crate) use agent::ADMINISTRATOR;
pub use agent::{AgentState, AgentStatus, Change, ChangeKind, is_tool};
pub(crate) use boards::BOARD_VERSION;
pub use check::Check;
use check::Checks;
pub use compatibility::readable_encoding;
pub use diagnosis::{Observation, why_nothing_arrives};
pub use doctor::Examination;
pub(crate) use doctor::problems_of_computer;
pub use peer::{Count, Identity, Peer, Traffic};
pub(crate) use problem::{Facts, Request, problems_of_agents};
pub use problem::{Problem, Remedy};
pub use queues::{is_queue_undecided, problem_of_queue};
pub use receivers::{feeders_of, receivers_of};
use reception::Subscriber;
pub use reception::{Answer, Listener, Reason, Reception, Share, Supply, listeners};
pub use runs::problems_of_run;
pub(crate) use topics::problems_of_file;
