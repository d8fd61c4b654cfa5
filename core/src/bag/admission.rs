//! What goes into a recording, of any format.

use std::borrow::Cow;

use crate::stream::Tally;
use crate::text::counted;
use crate::topic::{Purpose, ReservedTopics, Rule, SETTINGS_KEYS};
use crate::wire::{self, Message};

/// People share recordings and play them, so one holds neither agents' settings nor commands,
/// unless their topics were asked for by name.
#[derive(Clone, Debug)]
pub struct Admission {
    reserved: ReservedTopics,
    pub(crate) missing: Tally,
    references: u64,
}

impl Admission {
    pub(crate) fn new(subscriptions: &[String]) -> Self {
        Self {
            reserved: ReservedTopics::new(Purpose::Recording, subscriptions),
            missing: Tally::default(),
            references: 0,
        }
    }

    /// Whether messages on that topic are recorded.
    pub fn takes(&self, topic: &[u8]) -> bool {
        !self.reserved.leaves_out(topic)
    }

    /// What the recording should hold, and does not.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.missing.sentences("recorded");
        warnings.extend(self.blob_warning());
        warnings
    }

    pub(super) fn blob_warning(&self) -> Option<String> {
        let count = counted(self.references as usize, "blob");
        (self.references > 0).then(|| {
            format!("{count} in shared memory could not be read. Only the references are recorded.")
        })
    }

    /// The message as it is recorded, if it is.
    pub(crate) fn admit<'a>(&mut self, message: &'a Message) -> Option<Cow<'a, Message>> {
        self.references += u64::from(message.is_reference());
        match self.reserved.rule(message.topic()) {
            Rule::Pass => Some(Cow::Borrowed(message)),
            Rule::LeaveOut | Rule::LeaveOutWithSubtopics => None,
            Rule::RemoveSettings => {
                let cleaned = match wire::decode(message).payload {
                    Ok(event) if SETTINGS_KEYS.iter().all(|key| event.get(key).is_none()) => {
                        Some(Cow::Borrowed(message))
                    }
                    Ok(_) => wire::rewrite(message, &SETTINGS_KEYS, None).map(Cow::Owned),
                    Err(_) => None,
                };
                if cleaned.is_none() {
                    self.missing.refuse(
                        "Settings cannot be taken out of what is unreadable on",
                        message.topic(),
                    );
                }
                cleaned
            }
        }
    }
}
