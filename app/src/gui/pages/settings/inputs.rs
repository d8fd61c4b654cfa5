//! What the parts of the page are drawn from.

use mads_core::settings::{Draft, Finding};

use super::selection::Selection;
use crate::gui::model::intent::Rejected;
use crate::gui::model::session::Session;

/// The one part of the page that explains an overlap and offers its fixes.
#[derive(Clone, Copy, PartialEq)]
pub enum OverlapPlace {
    /// The card under the graph.
    Card,
    /// The list of problems, while the text is shown in place of the graph.
    List,
    /// The form of the agent. On a small page the list is folded, and leads there.
    Form,
}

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
    pub overlaps_in: OverlapPlace,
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
            overlaps_in: OverlapPlace::Card,
        }
    }
}

pub fn is_overlap(finding: &Finding) -> bool {
    finding.code == "prefix-overlap"
}
