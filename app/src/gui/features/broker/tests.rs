use egui_kittest::Harness;
use egui_kittest::kittest::Queryable as _;
use mads_core::broker::{Broker, Options};
use mads_core::settings::{free_ports, loopback_sections};

use super::*;

#[test]
fn lines_that_leave_the_log_are_counted() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, loopback_sections(free_ports().unwrap())).unwrap();
    let mut options = Options::new(file.path());
    options.discovery = false;
    let broker = Broker::start(options).unwrap();
    for command in [Command::Pause, Command::Resume]
        .iter()
        .cycle()
        .take(MAX_LOG_LINES)
    {
        broker.command(command.clone()).unwrap();
    }
    let lost = broker.log_from(0).len() - MAX_LOG_LINES;
    let mut model = BrokerModel {
        admin: Some(Arc::new(broker)),
        ..BrokerModel::default()
    };
    model.read(&mut Effects::for_test());
    let mut window = Harness::new_ui_state(
        |ui, has_fonts: &mut bool| {
            if std::mem::replace(has_fonts, true) {
                BrokerView::default().ui(ui, &model, false, &mut Vec::new());
            } else {
                crate::gui::kit::theme::install(ui.ctx());
            }
        },
        false,
    );
    window.run_steps(2);
    window.get_by_label(&format!("without {lost} older lines"));
}
