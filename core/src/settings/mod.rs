//! Finding, reading, checking, editing and watching `mads.ini`.

mod addresses;
mod agents;
mod check;
mod document;
mod edit;
mod endpoint;
mod file;
mod keys;
mod limits;
mod locate;
mod loopback;
mod routing;
mod save;
mod syntax;
pub(crate) mod watch;

pub use addresses::{AddressError, Addresses, Exposure, Role};
pub use agents::Template;
pub use check::{Finding, Fix, Severity, check};
pub use document::{SectionKind, Settings};
pub use edit::{EditError, parse_key, toml_string};
pub use endpoint::{Endpoint, EndpointError};
pub use file::{LoadError, read_text};
pub(crate) use keys::is_misspelt_whitelist;
pub use keys::{Effect, Key, KeyType, keys_of};
pub use limits::MAX_FILE_BYTES;
pub use locate::{Prefix, section_of_program};
pub use loopback::{free_ports, loopback_sections};
pub use routing::{Agent, Overlap, Routing};
pub use save::{SaveError, edit_file, save_if_unchanged};
pub use syntax::SyntaxError;
