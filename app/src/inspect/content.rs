//! The flag that chooses messages by what they hold.

use mads_core::signal::Predicate;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// Only the messages for which this holds; a name such as `/state`, in backticks, is that
    /// place in the message
    #[arg(long = "where", value_name = "FORMULA", allow_hyphen_values = true)]
    pub predicate: Option<Predicate>,
}
