//! Series, and the results of simulations, as tables, in CSV or Parquet; and messages as MCAP.

mod csv_rows;
mod grid;
mod label;
mod leaves;
mod line;
mod mcap;
mod messages;
mod output;
mod parquet;
mod result_table;
mod results;
mod signals;
mod table;
mod wide;

pub use leaves::Leaves;
pub use line::write_line;
pub use result_table::ResultTable;
pub use results::ResultExport;
pub use signals::Export;
pub use table::{Form, Table};

pub use messages::MessageFile;

#[cfg(test)]
mod agreement;
#[cfg(test)]
mod tests;
