//! What the controls have last sent, as it is stored with the preferences.

use std::collections::VecDeque;

use mads_core::store::SourceId;
use serde_json::Value;

use super::Control;

/// Each control with the last message of its own that somebody may have got. The latest last.
pub type Sent = VecDeque<(Control, Value)>;

/// One network is reached at many addresses, and is stored under one name.
pub fn sent_renamed(mut sent: Sent, old: &SourceId, new: &SourceId) -> Sent {
    for (control, _) in sent.iter_mut().filter(|(it, _)| it.source == *old) {
        control.source = new.clone();
    }
    sent
}
