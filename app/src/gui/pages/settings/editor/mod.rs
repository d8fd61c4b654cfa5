//! The file as a list of sections, as forms and as text.

mod fields;
mod find;
mod form;
mod highlight;
mod lists;
mod naming;
mod new_agent;
mod new_key;
mod problems;
mod row;
mod sections;
mod start_command;
mod text;
mod typed;

pub use find::Finder;
pub use form::Form;
pub use lists::has_pending_item;
pub use naming::{Named, rename_topic_ui};
pub use new_agent::NewAgent;
pub use problems::{Problems, fixes_ui};
pub use sections::SectionList;
pub use text::TextView;
pub use typed::select_all;
