//! The tone of a check's verdict.

use mads_core::health::Verdict;

use crate::gui::kit::theme::Tone;

pub fn verdict_tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Ok => Tone::Good,
        Verdict::Warning => Tone::Warning,
        Verdict::Failed => Tone::Error,
    }
}
