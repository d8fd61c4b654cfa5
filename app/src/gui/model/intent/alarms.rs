//! What can be asked about alarms and problems.

#[derive(Clone, Debug, PartialEq)]
pub enum AlarmsIntent {
    /// The episodes up to this number: of one alarm, or of all.
    Acknowledge(Option<String>, u64),
    DismissTroubles,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ProblemsIntent {
    Examine,
    /// Leaves the problem with this key out of the list and the count, or takes it back in.
    Silence(String, bool),
}
