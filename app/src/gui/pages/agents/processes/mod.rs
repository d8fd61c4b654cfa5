//! What the page shows of a plan's processes.

mod colours;
mod details;
mod output;
mod rows;
mod state;

pub use details::{Remark, all_buttons_ui, details_ui, name_ui, remarks_on, stage_ui};
pub use output::{OutputInputs, OutputView};
pub use rows::{Row, rows};
use state::Stage;
