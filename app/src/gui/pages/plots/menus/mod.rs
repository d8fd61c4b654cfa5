//! The forms and the menus of a plot and of its lines.

mod conditions;
pub mod exports;
mod field_rows;
mod line_form;
mod line_menu;
mod plot_form;
mod pose_rows;
mod shortcuts;

pub use conditions::conditions_ui;
pub use line_form::line_form_ui;
pub use line_menu::line_menu_ui;
pub use plot_form::plot_form_ui;
