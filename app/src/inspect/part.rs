//! The flags that narrow a recording.

use mads_core::source::Source;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// Of a recording, only from this many seconds after its first message
    #[arg(long, value_name = "S", value_parser = seconds)]
    pub from: Option<f64>,

    /// Of a recording, only before this many seconds after its first message
    #[arg(long, value_name = "S", value_parser = seconds)]
    pub to: Option<f64>,
}

impl Args {
    pub fn check(&self, source: &Source) -> anyhow::Result<()> {
        if self.from.or(self.to).is_some() && !matches!(source, Source::Recording(_)) {
            Err(crate::cli::misuse(
                "--from and --to take a recording. For a live source, use --seconds",
            ))
        } else if self.to.is_some_and(|to| to <= self.from.unwrap_or(0.0)) {
            Err(crate::cli::misuse("--to must be later than --from"))
        } else {
            Ok(())
        }
    }
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|it: &f64| it.is_finite() && *it >= 0.0)
        .ok_or("expected a number of seconds, 0 or more")
}
