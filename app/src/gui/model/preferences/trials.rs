//! What is remembered of a network's trials.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mads_core::bag::Note;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TrialsMemory {
    /// The number that the user has given the next trial. With none, it follows the last one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<u64>,
    /// What has been typed for the next trial, by name.
    pub details: BTreeMap<String, String>,
    /// Where each trial is saved, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<PathBuf>,
    /// The latest that were heard, from the earliest.
    pub markers: Vec<Note>,
    /// Each with the start of its trial.
    pub bags: Vec<(f64, PathBuf)>,
}
