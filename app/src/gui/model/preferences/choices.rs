//! What is remembered for publishing, and for runs.

use std::collections::BTreeSet;
use std::path::PathBuf;

use mads_core::wire::Encoding;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedMessage {
    pub topic: String,
    /// As it was typed.
    pub text: String,
    /// With none, it goes in the form that the network asks for.
    pub form: Option<Encoding>,
}

/// What is done with each new run. It is remembered for the address.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunChoices {
    pub opens: bool,
    pub plots: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keeps_in: Option<PathBuf>,
    /// Where runs were recorded until that was stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept_in: Option<PathBuf>,
    /// The exchanges of the runs that are being recorded, which are joined again after a restart.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unfinished: BTreeSet<String>,
}

impl RunChoices {
    /// Where the recorded runs are.
    pub fn folder(&self) -> Option<&PathBuf> {
        self.keeps_in.as_ref().or(self.kept_in.as_ref())
    }
}

impl Default for RunChoices {
    fn default() -> Self {
        Self {
            opens: true,
            plots: true,
            keeps_in: None,
            kept_in: None,
            unfinished: BTreeSet::new(),
        }
    }
}
