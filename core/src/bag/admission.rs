//! What goes into a recording, of any format.

use std::borrow::Cow;

use crate::stream::Tally;
use crate::text::counted;
use crate::topic::{AGENT_EVENT, Purpose, ReservedTopics, Rule, SETTINGS_KEYS};
use crate::wire::{self, Message};

/// People share recordings and play them, so one holds neither agents' settings nor commands,
/// unless their topics were asked for by name.
#[derive(Clone, Debug)]
pub struct Admission {
    reserved: ReservedTopics,
    pub(crate) missing: Tally,
    /// Events whose settings have been taken out.
    cleaned: usize,
    /// Blobs in shared memory that could not be read.
    references: usize,
}

impl Admission {
    pub(crate) fn new(subscriptions: &[String]) -> Self {
        Self {
            reserved: ReservedTopics::new(Purpose::Recording, subscriptions),
            missing: Tally::default(),
            cleaned: 0,
            references: 0,
        }
    }

    /// Whether messages on that topic are recorded.
    pub fn takes(&self, topic: &[u8]) -> bool {
        !self.reserved.leaves_out(topic)
    }

    /// Whether they are recorded with no change, unless they refer to shared memory.
    #[inline]
    pub(crate) fn passes_as_it_is(&self, topic: &[u8]) -> bool {
        self.reserved.rule(topic) == Rule::Pass
    }

    /// Names and counts all that has been left out.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.missing.sentences("recorded");
        warnings.extend(self.reserved.warning());
        if self.cleaned > 0 {
            let count = counted(self.cleaned, "message");
            warnings.push(format!(
                "Agents' settings were taken out of {count} on {AGENT_EVENT:?}."
            ));
        }
        if self.references > 0 {
            let count = counted(self.references, "blob");
            warnings.push(format!(
                "{count} in shared memory could not be read. Only the references are recorded."
            ));
        }
        warnings
    }

    /// The message as it is recorded, if it is.
    pub(crate) fn admit<'a>(&mut self, message: &'a Message) -> Option<Cow<'a, Message>> {
        if self.reserved.withholds(message.topic()) {
            return None;
        }
        self.references += usize::from(message.is_reference());
        if self.reserved.rule(message.topic()) != Rule::RemoveSettings {
            return Some(Cow::Borrowed(message));
        }
        let cleaned = match wire::decode(message).payload {
            Ok(event) if SETTINGS_KEYS.iter().all(|key| event.get(key).is_none()) => {
                return Some(Cow::Borrowed(message));
            }
            Ok(_) => wire::rewrite(message, &SETTINGS_KEYS, None),
            Err(_) => None,
        };
        match cleaned {
            Some(_) => self.cleaned += 1,
            None => self.missing.refuse(
                "Settings cannot be taken out of what is unreadable on",
                message.topic(),
            ),
        }
        cleaned.map(Cow::Owned)
    }
}
