//! The `Start` message, with which the platform announces a run.

use super::MAX_COMPONENTS;
use super::report::{Malformed, epoch_number, name_in, small_payload};
use crate::Value;
use crate::wire::Message;

const MAX_EXCHANGE_BYTES: usize = 255;

/// A run, as its `Start` message announced it.
#[derive(Clone, Debug, PartialEq)]
pub struct Announcement {
    /// Its name, or else its id.
    pub name: String,
    /// The name of its own exchange.
    pub exchange: String,
    /// The message itself, which belongs in a recording of the run.
    pub message: Message,
    pub(super) id: Option<String>,
    pub(super) planned_epochs: Option<u32>,
    pub(super) components: Vec<String>,
}

impl Announcement {
    pub(super) fn read(message: &Message) -> Result<Self, Malformed> {
        let start = small_payload(message)?;
        let exchange = start
            .get("SimulationSpecificExchange")
            .and_then(Value::as_str);
        let exchange = exchange
            .filter(|name| (1..=MAX_EXCHANGE_BYTES).contains(&name.len()) && !name.contains('\0'))
            .ok_or("its SimulationSpecificExchange is not the name of an exchange")?;
        let manager = |key: &str| {
            start
                .get("ProcessParameters")?
                .get("SimulationManager")?
                .get(key)
        };
        let components = match manager("Components") {
            Some(Value::Array(names)) => names.as_slice(),
            _ => &[],
        };
        let id = start.get("SimulationId").and_then(name_in);
        let name = start.get("SimulationName").and_then(name_in);
        Ok(Self {
            name: name.or(id.clone()).unwrap_or_else(|| exchange.to_owned()),
            exchange: exchange.to_owned(),
            message: message.clone(),
            id,
            planned_epochs: manager("MaxEpochCount").and_then(epoch_number),
            components: components
                .iter()
                .filter_map(name_in)
                .take(MAX_COMPONENTS)
                .collect(),
        })
    }
}
