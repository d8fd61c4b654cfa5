//! Finding, reading, checking, editing and watching `mads.ini`.

mod agents;
mod check;
mod document;
mod edit;
mod endpoint;
mod file;
mod keys;
mod locate;
mod loopback;
mod syntax;
pub(crate) mod watch;

pub use agents::Template;
pub use check::{Finding, Fix, Severity, check};
pub use document::{SectionKind, Settings};
pub use edit::{EditError, parse_key, toml_string};
pub use endpoint::{Endpoint, EndpointError};
pub(crate) use file::replacement_for;
pub use file::{LoadError, MAX_FILE_BYTES, read_text, save_atomically};
pub use keys::{Effect, Key, KeyType, keys_of};
pub use locate::{Prefix, section_of_program};
pub use loopback::{free_ports, loopback_sections};
pub use syntax::SyntaxError;
