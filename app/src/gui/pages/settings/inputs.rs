//! What the parts of the page are drawn from.

use mads_core::settings::{Draft, Finding};

use super::selection::Selection;
use crate::gui::model::intent::Rejected;
use crate::gui::model::session::Session;

#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub session: &'a Session,
    pub draft: &'a Draft,
    pub selection: &'a Selection,
    pub live_topics: &'a [String],
    pub rejected: &'a [Rejected],
    /// What is being searched for, in lower case.
    pub searched: &'a str,
    pub is_editable: bool,
}

impl<'a> Inputs<'a> {
    pub fn new(session: &'a Session, selection: &'a Selection, searched: &'a str) -> Self {
        Self {
            session,
            draft: &session.settings.draft,
            selection,
            live_topics: &session.sources.live_topics.names,
            rejected: &session.settings.rejected,
            searched,
            is_editable: session.broker.rights.edit,
        }
    }
}

/// The graph shows these, so the rest of the page does not.
pub fn is_overlap(finding: &Finding) -> bool {
    finding.code == "prefix-overlap"
}
