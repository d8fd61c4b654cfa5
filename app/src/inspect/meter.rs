//! A progress bar on standard error, if that is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STEPS: u64 = 1000;

/// The bar goes when this and its clones are dropped.
#[derive(Clone)]
pub struct Meter(ProgressBar);

impl Meter {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{wide_bar} {percent:>3} %  {eta} left; Ctrl-C stops");
        let bar = ProgressBar::new(STEPS).with_finish(ProgressFinish::AndClear);
        Self(bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())))
    }

    pub fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    pub fn show(&self, share: f64) {
        self.0.set_position((share * STEPS as f64) as u64);
    }

    /// Takes the bar away while something else is written.
    pub fn beside(&self, write: impl FnOnce()) {
        self.0.suspend(write);
    }
}
