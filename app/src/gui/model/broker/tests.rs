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
    assert_eq!(model.log.len(), MAX_LOG_LINES);
    assert_eq!(model.log[0].number, lost as u64);
}
