//! Binds the broker's sockets, and hands each to its worker.

use std::sync::Arc;

use super::attachments::Readers;
use super::counters::Meters;
use super::forward::{self, Forwarder};
use super::gate::{self, Gate, Policy};
use super::ipc::{self, SocketFile};
use super::port::Port;
use super::reply::{Answers, transport_offer};
use super::report::Reporter;
use super::service::{self, Service};
use super::{Addresses, Encryption, Failure, Level, Options, Role};
use crate::keys::{KeyPair, NamedKey};
use crate::settings::{BrokerConfig, Endpoint, Settings};
use crate::sockets::{self, Monitored, Outbox, raw};
use crate::worker::Worker;

/// How much libzmq reads or writes in one system call, and so its buffer for each connection.
/// At the default of 8 KiB those calls are most of the cost of forwarding.
const READ_BYTES: i32 = 256 << 10;
const WRITE_BYTES: i32 = 128 << 10;
/// How long a stop waits for subscribers to take what is queued.
const LINGER_MS: i32 = 500;

/// A broker whose ports are bound. Dropping it stops the workers and frees the ports.
///
/// The fields drop in this order: the files go while the sockets still pin their inodes, the gate
/// outlasts the sockets that ask it, and the context waits until libzmq has closed everything.
pub(super) struct Launched {
    _files: Vec<SocketFile>,
    pub forwarder: Crew<forward::Order>,
    pub service: Crew<service::Order>,
    gate: Option<Crew<gate::Order>>,
    _context: zmq::Context,
    pub config: BrokerConfig,
    pub bound: Addresses,
    pub settings_file: Option<Endpoint>,
    pub authorised: Vec<NamedKey>,
}

/// A worker and the way to reach it. Dropping it stops the worker.
pub(super) struct Crew<Order> {
    outbox: Outbox<Order>,
    stop: Option<Order>,
    worker: Worker,
}

/// What every socket of one launch is made from.
struct Launcher<'a> {
    context: zmq::Context,
    config: &'a BrokerConfig,
    keys: Option<(KeyPair, Vec<NamedKey>)>,
    reporter: &'a Reporter,
    files: Vec<SocketFile>,
}

impl From<zmq::Error> for Failure {
    fn from(error: zmq::Error) -> Self {
        Self::new(format!("libzmq failed: {error}"))
    }
}

impl Launched {
    pub(super) fn new(
        options: &Options,
        config: BrokerConfig,
        settings: Settings,
        meters: &Arc<Meters>,
        reporter: &Reporter,
    ) -> Result<Self, Failure> {
        check_consent(options, &config)?;
        #[cfg(unix)]
        set_open_file_limit(config.max_open_files, reporter);
        let mut launcher = Launcher {
            context: zmq::Context::new(),
            config: &config,
            keys: options.encryption.as_ref().map(read_keys).transpose()?,
            reporter,
            files: Vec::new(),
        };
        launcher.context.set_io_threads(config.io_threads)?;
        let gate = launcher.start_gate()?;
        let (frontend, frontend_at) = launcher.bind(Role::Publisher)?;
        let (backend, backend_at) = launcher.bind(Role::Subscriber)?;
        let (port, settings_at) = launcher.bind(Role::Settings)?;
        let bound = Addresses {
            frontend: frontend_at,
            backend: backend_at,
            settings: settings_at,
        };
        let ipc = [
            launcher.bind_ipc(&frontend, Role::Publisher, &bound.frontend),
            launcher.bind_ipc(&backend, Role::Subscriber, &bound.backend),
            launcher.bind_ipc(&port, Role::Settings, &bound.settings),
        ];

        let (outbox, inbox) = sockets::mailbox(&launcher.context)?;
        let ports = [frontend, backend];
        let tap = options
            .tap
            .clone()
            .map(|inlet| (inlet, options.watched.clone().into()));
        let forwarder =
            Forwarder::new(ports, inbox, &config, tap, meters.clone(), reporter.clone());
        let stop = forward::Order::Stop;
        let forwarder = Crew::start("forwarding", outbox, stop, reporter, || forwarder.run())?;

        let (outbox, inbox) = sockets::mailbox(&launcher.context)?;
        let service = Service {
            port,
            inbox,
            answers: Answers {
                settings,
                timecode_fps: config.timecode_fps,
                transport: transport_offer(&ipc, launcher.keys.is_some(), &crate::host::token()),
            },
            prefix: options.prefix.clone(),
            readers: Readers::start(config.settings_workers, &outbox, reporter)
                .map_err(Failure::new)?,
            meters: meters.clone(),
            reporter: reporter.clone(),
        };
        let stop = service::Order::Stop;
        let service = Crew::start("settings", outbox, stop, reporter, || service.run())?;

        let [.., settings_file] = ipc;
        Ok(Self {
            _files: launcher.files,
            forwarder,
            service,
            gate,
            _context: launcher.context,
            authorised: launcher.keys.map(|(_, keys)| keys).unwrap_or_default(),
            config,
            bound,
            settings_file,
        })
    }

    /// Whether a worker has ended without being told to.
    pub(super) fn is_broken(&self) -> bool {
        let gate_has_ended = self
            .gate
            .as_ref()
            .is_some_and(|gate| gate.worker.has_ended());
        gate_has_ended || self.forwarder.worker.has_ended() || self.service.worker.has_ended()
    }

    /// Lets in these keys only, and disconnects the holders of any other.
    pub(super) fn admit_only(&mut self, keys: Vec<NamedKey>) {
        let Some(gate) = &self.gate else { return };
        // The gate must know first, or a revoked client could come straight back.
        let (done, wait) = crossbeam_channel::bounded(1);
        gate.send(gate::Order::Admit(keys.clone(), done));
        let _ = wait.recv_timeout(std::time::Duration::from_secs(5));
        self.forwarder.send(forward::Order::AdmitOnly(keys.clone()));
        self.service.send(service::Order::AdmitOnly(keys.clone()));
        self.authorised = keys;
    }
}

impl<Order> Crew<Order> {
    fn start(
        name: &'static str,
        outbox: Outbox<Order>,
        stop: Order,
        reporter: &Reporter,
        work: impl FnOnce() -> zmq::Result<()> + Send + 'static,
    ) -> Result<Self, Failure> {
        let reporter = reporter.clone();
        let worker = Worker::spawn(name, move |_| {
            if let Err(error) = work() {
                reporter.log(Level::Error, format!("The {name} thread failed: {error}"));
            }
        });
        Ok(Self {
            outbox,
            stop: Some(stop),
            worker: worker.map_err(Failure::new)?,
        })
    }

    pub(super) fn send(&self, order: Order) {
        self.outbox.send(order);
    }
}

impl<Order> Drop for Crew<Order> {
    fn drop(&mut self) {
        if let Some(stop) = self.stop.take() {
            self.outbox.send(stop);
        }
    }
}

impl Launcher<'_> {
    fn has_gate(&self) -> bool {
        self.keys.is_some() || !self.config.whitelist.is_empty()
    }

    fn start_gate(&self) -> Result<Option<Crew<gate::Order>>, Failure> {
        if !self.has_gate() {
            return Ok(None);
        }
        let socket = self.context.socket(zmq::REP)?;
        socket.set_linger(0)?;
        socket.bind(gate::ENDPOINT)?;
        let (outbox, inbox) = sockets::mailbox(&self.context)?;
        let gate = Gate {
            socket,
            inbox,
            policy: Policy {
                keys: self.keys.as_ref().map(|(_, keys)| keys.clone()),
                whitelist: self.config.whitelist.clone(),
            },
            verbose: self.config.auth_verbose,
            reporter: self.reporter.clone(),
        };
        Crew::start("gate", outbox, gate::Order::Stop, self.reporter, || {
            gate.run()
        })
        .map(Some)
    }

    /// Makes and binds a socket, and says which address it really has.
    fn bind(&mut self, role: Role) -> Result<(Port, Endpoint), Failure> {
        let wanted = self.config.addresses.by_role()[role as usize].1;
        let zmq = self.socket(role)?;
        let refuse = |why: String| {
            Failure::new(format!(
                "cannot listen on {wanted} ({}_address): {why}",
                role.socket_name()
            ))
        };
        if let Endpoint::Ipc(path) = wanted {
            self.files
                .push(SocketFile::bind(&zmq.socket, path).map_err(refuse)?);
        } else {
            zmq.socket
                .set_ipv6(wanted.host().is_some_and(|host| host.contains(':')))?;
            // libzmq takes a name for that of an interface, never of a host.
            let address = wanted
                .to_string()
                .replacen("//localhost:", "//127.0.0.1:", 1);
            zmq.socket.bind(&address).map_err(|error| match error {
                zmq::Error::EADDRINUSE => Failure {
                    occupant: Some(self.config.addresses.settings.seen_from_here()),
                    ..refuse("another program is using that port".into())
                },
                zmq::Error::ENODEV | zmq::Error::EADDRNOTAVAIL => {
                    refuse("this computer has no such address or interface".into())
                }
                other => refuse(raw::exact_error(other)),
            })?;
        }
        self.announce(role, wanted);
        let bound = zmq
            .socket
            .get_last_endpoint()?
            .ok()
            .and_then(|text| text.parse().ok());
        let keys = self.keys.as_ref().map(|(_, keys)| keys.clone());
        let port = Port::new(zmq, role, &self.config.ipc, keys, self.reporter.clone());
        Ok((port, bound.unwrap_or_else(|| wanted.clone())))
    }

    /// Binds a socket again, on a file. If that fails the endpoint is just not offered.
    fn bind_ipc(&mut self, port: &Port, role: Role, bound: &Endpoint) -> Option<Endpoint> {
        let config = &self.config.ipc;
        if !config.enabled {
            return None;
        }
        if matches!(bound, Endpoint::Ipc(_)) && config.explicit[role as usize].is_none() {
            return Some(bound.clone());
        }
        let file = match zmq::has("ipc") {
            Some(true) => ipc::path_for(config, role, bound.port())
                .and_then(|path| SocketFile::bind(&port.zmq.socket, &path)),
            _ => Err("this build has no ipc transport".to_owned()),
        };
        let warn = |why: &String| {
            let text = format!("The {} has no ipc endpoint: {why}", role.socket_name());
            self.reporter.log(Level::Warning, text);
        };
        let file = file.inspect_err(warn).ok()?;
        let endpoint = file.endpoint();
        self.announce(role, &endpoint);
        self.files.push(file);
        Some(endpoint)
    }

    fn socket(&self, role: Role) -> Result<Monitored, Failure> {
        let mut zmq = Monitored::new(
            &self.context,
            [zmq::XSUB, zmq::XPUB, zmq::ROUTER][role as usize],
        )?;
        let socket = &mut zmq.socket;
        // Every agent of a site may connect in the same instant, after a relaunch.
        socket.set_backlog(1024)?;
        if role != Role::Settings {
            // Neither messages nor subscriptions may be dropped unseen. `Backlog` sets the bound.
            socket.set_sndhwm(0)?;
        }
        if role == Role::Publisher {
            raw::set_option(socket, zmq_sys::ZMQ_IN_BATCH_SIZE, READ_BYTES)?;
        }
        if role == Role::Subscriber {
            raw::set_option(socket, zmq_sys::ZMQ_OUT_BATCH_SIZE, WRITE_BYTES)?;
            raw::set_option(socket, zmq_sys::ZMQ_XPUB_VERBOSER, 1)?;
            socket.set_linger(LINGER_MS)?;
        }
        if let Some(bytes) = self.config.max_frame_bytes {
            socket.set_maxmsgsize(bytes)?;
        }
        for &(key, option, value) in &self.config.socket_options {
            // Each socket would refuse it alike, so one warning is enough.
            if raw::set_option(socket, option, value).is_err() && role == Role::Settings {
                let text = format!("Ignoring {key} = {value}: it is out of range");
                self.reporter.log(Level::Warning, text);
            }
        }
        if let Some((pair, _)) = &self.keys {
            socket.set_curve_server(true)?;
            socket.set_curve_secretkey(&pair.secret)?;
        }
        if self.has_gate() {
            socket.set_zap_domain("mads")?;
            // Without this, libzmq lets everybody in whenever the gate is not there.
            raw::set_option(socket, zmq_sys::ZMQ_ZAP_ENFORCE_DOMAIN, 1)?;
        }
        Ok(zmq)
    }

    fn announce(&self, role: Role, at: &Endpoint) {
        let socket = match role {
            Role::Publisher => "frontend (XSUB)".into(),
            Role::Subscriber => "backend (XPUB)".into(),
            Role::Settings => format!(
                "shared settings (ROUTER, {} workers)",
                self.config.settings_workers
            ),
        };
        self.reporter
            .log(Level::Banner, format!("Binding broker {socket} at {at}"));
    }
}

pub(super) fn check_consent(options: &Options, config: &BrokerConfig) -> Result<(), Failure> {
    match config
        .addresses
        .by_role()
        .into_iter()
        .find(|(_, at)| !at.is_local())
    {
        Some((_, at)) if !options.may_listen_widely => Err(Failure::new(format!(
            "other computers could reach {at}, and nobody has agreed to that"
        ))),
        _ => Ok(()),
    }
}

pub(super) fn read_keys(encryption: &Encryption) -> Result<(KeyPair, Vec<NamedKey>), Failure> {
    let pair = encryption
        .folder
        .pair(&encryption.key_name)
        .map_err(Failure::new)?;
    let clients: Result<Vec<NamedKey>, _> = encryption.folder.public_keys().into_iter().collect();
    Ok((pair, clients.map_err(Failure::new)?))
}

#[cfg(unix)]
fn set_open_file_limit(wanted: Option<u64>, reporter: &Reporter) {
    match crate::open_files::set_limit(wanted) {
        Ok(_) if wanted.is_none() => {}
        Ok(limit) => reporter.log(Level::Banner, format!("Open file limit: {limit}")),
        Err(error) => reporter.log(
            Level::Warning,
            format!("Cannot set the limit on open files: {error}"),
        ),
    }
}
