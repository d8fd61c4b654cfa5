//! The programs hold off sleep through logind, here a stand-in on a bus of the test's own.

use std::io::{PipeReader, Read as _};
use std::process::{Command, Stdio};

use crossbeam_channel::{Receiver, Sender};

use crate::start;
use crate::support::programs::{BROKER, INSPECT, Running};
use crate::support::{Site, TIMEOUT};

struct Bus {
    address: String,
    locks: Receiver<Lock>,
    _connection: zbus::blocking::Connection,
    _daemon: Running,
}

struct Lock {
    request: String,
    /// It ends when the program lets go.
    held: PipeReader,
}

struct Logind(Sender<Lock>);

#[zbus::interface(name = "org.freedesktop.login1.Manager")]
impl Logind {
    fn inhibit(&self, what: &str, who: &str, why: &str, mode: &str) -> zbus::zvariant::OwnedFd {
        let (held, handle) = std::io::pipe().unwrap();
        let request = format!("{who}: {mode} {what}: {why}");
        self.0.send(Lock { request, held }).unwrap();
        std::os::fd::OwnedFd::from(handle).into()
    }
}

impl Bus {
    fn start(site: &Site) -> Self {
        let address = format!("unix:path={}", site.folder.path().join("bus").display());
        let mut daemon = Running::start(
            "dbus-daemon",
            &[
                "--session",
                "--nofork",
                "--print-address",
                "--address",
                &address,
            ],
        );
        daemon.lines().next().unwrap();
        let (sender, locks) = crossbeam_channel::unbounded();
        let connection = zbus::blocking::connection::Builder::address(address.as_str())
            .and_then(|it| it.name("org.freedesktop.login1"))
            .and_then(|it| it.serve_at("/org/freedesktop/login1", Logind(sender)))
            .and_then(|it| it.build());
        Self {
            address,
            locks,
            _connection: connection.unwrap(),
            _daemon: daemon,
        }
    }

    fn run(&self, program: &str, args: &[&str]) -> Running {
        let mut command = Command::new(program);
        command
            .args(args)
            .env("DBUS_SYSTEM_BUS_ADDRESS", &self.address);
        Running::spawn(command.stdout(Stdio::null()))
    }

    fn next_lock(&self) -> Lock {
        self.locks.recv_timeout(TIMEOUT).unwrap()
    }
}

#[test]
fn a_broker_holds_off_sleep_while_agents_are_connected() {
    let site = Site::new("");
    let bus = Bus::start(&site);
    let _broker = bus.run(
        BROKER,
        &["-d", "--no-discovery", "-s", site.path().to_str().unwrap()],
    );
    site.wait_until_served("[broker]");
    assert!(bus.locks.is_empty());
    let agent = site.link("t");
    let mut lock = bus.next_lock();
    assert_eq!(
        lock.request,
        "MADS Studio: block sleep: Agents are connected to its broker"
    );
    drop(agent);
    assert_eq!(lock.held.read(&mut [0]).unwrap(), 0);
}

#[test]
fn recording_and_watching_a_network_hold_off_sleep() {
    let site = Site::new("");
    let bus = Bus::start(&site);
    let _broker = start(&site);
    let [bag, signals] = ["a.bag", "signals.toml"].map(|it| site.folder.path().join(it));
    std::fs::write(
        &signals,
        "[signals]\nv = 't:/v'\n[alarms.a]\nwhen = 'v > 1'\n",
    )
    .unwrap();
    let _recorder = bus.run(INSPECT, &["record", &site.uri(), bag.to_str().unwrap()]);
    assert_eq!(
        bus.next_lock().request,
        "MADS Studio: block sleep: It is recording"
    );
    let _watcher = bus.run(
        INSPECT,
        &["watch", &site.uri(), "--signals", signals.to_str().unwrap()],
    );
    assert_eq!(
        bus.next_lock().request,
        "MADS Studio: block sleep: It is watching alarms"
    );
}
