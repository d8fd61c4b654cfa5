//! Series as tables, in CSV or Parquet.

mod parquet;
mod rows;
mod table;

pub use rows::Export;
pub use table::Table;

#[cfg(test)]
mod tests;
