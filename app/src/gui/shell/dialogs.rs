//! Which dialog is on show, and which wait behind it.

use std::collections::VecDeque;

use crate::gui::model::intent::{Dialog, Intent};

/// Past this many, the last dialog in the queue is dropped.
const MAX_DIALOGS: usize = 16;

/// Where an intent came from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    User,
    /// It comes at a moment that the user has not chosen.
    Job,
}

#[derive(Default)]
pub struct Dialogs(VecDeque<Dialog>);

impl Dialogs {
    pub fn shown(&self) -> Option<&Dialog> {
        self.0.front()
    }

    /// A job's dialog waits its turn, so that a click meant for one never answers another.
    pub fn open(&mut self, dialog: Dialog, origin: Origin) {
        match origin {
            Origin::Job if self.0.contains(&dialog) => {}
            Origin::Job => self.0.push_back(dialog),
            Origin::User => {
                self.0.retain(|open| *open != dialog);
                self.0.push_front(dialog);
            }
        }
        self.0.truncate(MAX_DIALOGS);
    }

    pub fn close(&mut self) {
        self.0.pop_front();
    }

    /// Closes the question on show, and gives what the user has agreed to.
    pub fn answer(&mut self, index: usize) -> Vec<Intent> {
        let Some(Dialog::Question(question)) = self.0.pop_front() else {
            return Vec::new();
        };
        question
            .answers
            .into_iter()
            .nth(index)
            .map(|answer| answer.intents)
            .unwrap_or_default()
    }

    /// A question or a form about one session must not be answered for the next.
    pub fn end_session(&mut self) {
        self.0.retain(|dialog| {
            matches!(
                dialog,
                Dialog::TypePath(_) | Dialog::Connect | Dialog::Commands | Dialog::Help
            )
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gui::model::intent::Purpose;

    #[test]
    fn a_late_dialog_waits_and_one_that_the_user_opens_covers_the_rest() {
        let mut dialogs = Dialogs::default();
        let late = Dialog::TypePath(Purpose::Open);
        dialogs.open(Dialog::Connect, Origin::User);
        for _ in 0..2 {
            dialogs.open(late.clone(), Origin::Job);
            dialogs.open(Dialog::Commands, Origin::User);
        }
        assert_eq!(dialogs.0, [Dialog::Commands, Dialog::Connect, late]);
    }
}
