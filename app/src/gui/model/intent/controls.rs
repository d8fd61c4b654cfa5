//! What a dashboard's controls and trials can ask for.

use std::path::PathBuf;

use mads_core::bag::{Marker, Trial};
use mads_core::store::SourceId;

use crate::gui::model::layout::Control;

#[derive(Clone, Debug, PartialEq)]
pub enum ControlsIntent {
    /// Sends its message, with that value in it unless it is a button.
    Use(Box<Control>, Option<serde_json::Value>),
    /// Sends a trial's marker on that source's network.
    Mark(SourceId, Marker),
}

#[derive(Clone, Debug, PartialEq)]
pub enum TrialsIntent {
    /// Starts or stops a trial on the session's network.
    Mark(Marker),
    /// For the next trial: a detail's name, and its value.
    Describe(String, String),
    /// The number of the next trial.
    Number(u64),
    /// Saves each trial from now on in this folder. With none, it stops doing so.
    Keep(Option<PathBuf>),
    /// The trial that began at this time is being recorded in this file.
    NoteBag(f64, PathBuf),
    /// Lays these trials of that source over each other, on a tab of their own.
    Overlay(SourceId, Vec<Trial>),
}
