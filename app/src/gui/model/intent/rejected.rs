//! What has been typed in a form, and could not go into the file.

use mads_core::Severity;
use mads_core::settings::{Edit, Finding, Settings};
use mads_core::text::excerpt;

/// It stays in its field, and among the problems, until it is corrected or given up.
#[derive(Clone, Debug, PartialEq)]
pub struct Rejected {
    pub path: Vec<String>,
    /// A key can have several fields, as an address has its host and its port.
    pub field: String,
    pub text: String,
    pub refusal: Refusal,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub reason: String,
    /// What the text could mean: each with a label, and in TOML.
    pub readings: Vec<(String, String)>,
}

impl From<&str> for Refusal {
    fn from(reason: &str) -> Self {
        Self {
            reason: reason.to_owned(),
            readings: Vec::new(),
        }
    }
}

impl Rejected {
    pub fn sentence(&self) -> String {
        let text = excerpt(&self.text, 40);
        let section = excerpt(&self.path[0], 40);
        format!(
            "The entry \"{text}\" for {} in [{section}] is rejected, so that key keeps its old value.",
            self.field
        )
    }

    pub fn finding(&self, settings: &Settings) -> Finding {
        let path = Vec::from_iter(self.path.iter().map(String::as_str));
        Finding {
            severity: Severity::Error,
            code: "rejected",
            path: self.path.clone(),
            line: settings.line_of(&path).unwrap_or(1),
            message: self.sentence(),
            topic: None,
            fix: None,
        }
    }

    pub fn is_of_same_field(&self, other: &Self) -> bool {
        (&self.path, &self.field) == (&other.path, &other.field)
    }

    /// Whether its field is still there, and still its own, after that edit.
    pub fn outlasts(&self, edit: &Edit) -> bool {
        match edit {
            Edit::Undo | Edit::Redo | Edit::Revert | Edit::Replace(_) | Edit::Type(_) => false,
            Edit::Unset(path) | Edit::RemoveItem(path, _) => !self.path.starts_with(path),
            Edit::DeleteAgent(name) | Edit::RenameAgent { name, .. } => self.path[0] != *name,
            _ => true,
        }
    }
}
