//! Finding, reading, editing and watching `mads.ini`.

mod document;
mod edit;
mod endpoint;
mod file;
mod keys;
mod locate;
mod loopback;
pub(crate) mod watch;

pub use document::{SectionKind, Settings, SyntaxError};
pub use edit::{EditError, toml_string};
pub use endpoint::{Endpoint, EndpointError};
pub use file::{LoadError, MAX_FILE_BYTES, read_text, save_atomically};
pub use keys::{Effect, Key, KeyType, keys_of};
pub use locate::{Prefix, section_of_program};
pub use loopback::{free_ports, loopback_sections};
