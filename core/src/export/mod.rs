//! Series, and the results of simulations, as tables, in CSV or Parquet; and messages as MCAP.

mod mcap;
mod messages;
mod output;
mod parquet;
mod result_table;
mod results;
mod rows;
mod signals;
mod table;
mod wide;

pub use result_table::ResultTable;
pub use results::ResultExport;
pub use rows::Export;
pub use signals::{SignalExport, write_curve};
pub use table::{Form, Table};

pub use messages::MessageFile;

#[cfg(test)]
mod tests;
