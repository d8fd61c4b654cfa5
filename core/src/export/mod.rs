//! Series, and the results of simulations, as tables, in CSV or Parquet.

mod output;
mod parquet;
mod result_table;
mod results;
mod rows;
mod table;

pub use result_table::ResultTable;
pub use results::ResultExport;
pub use rows::Export;
pub use table::Table;

#[cfg(test)]
mod tests;
