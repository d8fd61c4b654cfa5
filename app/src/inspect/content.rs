//! The flag that chooses messages by what they hold.

use mads_core::signal::Predicate;
use mads_core::source::Source;

use crate::cli::misuse;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// Only the messages for which this holds; a name such as `/state`, in backticks, is that
    /// place in the message
    #[arg(long = "where", value_name = "FORMULA", allow_hyphen_values = true)]
    pub predicate: Option<Predicate>,
}

impl Args {
    pub fn check(&self, source: &Source) -> anyhow::Result<()> {
        if self.predicate.is_some() && source.is_named_queue() {
            return Err(misuse(
                "--where would delete the other messages from the named queue. Record them all, and choose from the recording",
            ));
        }
        Ok(())
    }
}
