//! Binds the broker's addresses, and hands them to the engine. A relaunch changes only what
//! differs.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use backon::{BlockingRetryable as _, ConstantBuilder};

use super::counters::Meters;
use super::driver::{Command, Driver};
use super::edit::envelope::Offer;
use super::engine::{Authenticator, Limits, ListenerId, Order, Setup, Tap};
use super::ipc;
use super::listener::Listener;
use super::reply::{Answers, transport_offer};
use super::report::Reporter;
use super::{Addresses, Encryption, Failure, Level, Options, Role};
use crate::keys::{KeyPair, NamedKey};
use crate::settings::{BrokerConfig, Endpoint, Settings};
use crate::source::Identity;

/// Some systems take a moment to free a port that we have just closed.
const REBINDING: ConstantBuilder = ConstantBuilder::new()
    .with_delay(Duration::from_millis(100))
    .with_max_times(10);

/// The broker's own pair, and the keys that get in.
type Keys = Option<(KeyPair, Vec<NamedKey>)>;

/// A broker whose ports are bound. Dropping it stops the engine and frees the ports.
pub(super) struct Launched {
    /// Before the driver, so that the files go while the sockets still pin their inodes.
    listeners: Vec<Listener>,
    driver: Driver,
    keys: Keys,
    /// The reply to a request for the transports.
    transport: String,
    /// Where administrators are sent.
    pub offer: Offer,
    reporter: Reporter,
    pub config: BrokerConfig,
    pub bound: Addresses,
    pub settings_file: Option<Endpoint>,
}

impl Launched {
    /// Starts the engine, and binds the addresses.
    pub(super) fn new(
        options: &Options,
        config: BrokerConfig,
        settings: &Settings,
        is_paused: bool,
        meters: &Arc<Meters>,
        reporter: &Reporter,
    ) -> Result<Self, Failure> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let tap = options.tap.clone().map(|inlet| Tap::new(inlet, cores));
        let driver = Driver::start(setup(&config, None), tap, meters.clone(), reporter.clone())
            .map_err(Failure::new)?;
        let mut launched = Self {
            listeners: Vec::new(),
            driver,
            keys: None,
            transport: String::new(),
            offer: Offer::default(),
            reporter: reporter.clone(),
            bound: config.addresses.clone(),
            config: config.clone(),
            settings_file: None,
        };
        launched.send(Order::Overhear);
        launched.send(Order::Watch(options.watched.clone().into()));
        if is_paused {
            launched.send(Order::Pause);
        }
        launched.change_to(options, config, settings)?;
        Ok(launched)
    }

    /// A listener whose address stays keeps its connections, unless the encryption changes. After
    /// a failure, those whose ports were needed for others are gone.
    pub(super) fn change_to(
        &mut self,
        options: &Options,
        config: BrokerConfig,
        settings: &Settings,
    ) -> Result<(), Failure> {
        check_consent(options, &config)?;
        let keys = options.encryption.as_ref().map(read_keys).transpose()?;
        #[cfg(unix)]
        set_open_file_limit(config.max_open_files, &self.reporter);
        let wanted = config.addresses.by_role();
        let stays = |it: &Listener| wanted.iter().any(|&(role, at)| it.serves(role, at));
        let is_in_the_way = |it: &Listener| {
            wanted.iter().any(|(_, at)| {
                **at == it.wanted || (at.port().is_some() && at.port() == it.bound.port())
            })
        };
        let has_released = self.release(|it| !stays(it) && is_in_the_way(it));
        let mut fresh = Vec::new();
        for (role, at) in wanted {
            if self.find(role, at).is_none() {
                fresh.push(bind(role, at, has_released, &config.addresses)?);
            }
        }
        self.listeners.append(&mut fresh);
        let [frontend, backend, own] =
            wanted.map(|(role, at)| self.find(role, at).map_or(at, |it| &it.bound).clone());
        self.config = config.clone();
        self.keys = keys;
        self.bound = Addresses {
            frontend,
            backend,
            settings: own,
        };
        for (role, at) in wanted {
            self.announce(role, at);
        }
        let files = Role::ALL.map(|role| self.file_for(role));
        let has_file = |it: &Listener| {
            files[it.role as usize]
                .as_ref()
                .is_some_and(|at| it.serves(it.role, at))
        };
        self.release(|it| !stays(it) && !has_file(it));
        let files = Role::ALL.map(|role| self.bind_file(role, files[role as usize].clone()?));
        self.transport = transport_offer(&files, self.keys.is_some(), &crate::host::token());
        [.., self.settings_file] = files;
        self.configure(options, settings);
        Ok(())
    }

    /// Until this is called, the peers of new listeners wait. So the engine knows who may come in,
    /// and where administrators are sent, before it answers anybody.
    pub(super) fn accept_peers(&mut self) {
        for listener in &mut self.listeners {
            listener.hand_to(&self.driver);
        }
    }

    pub(super) fn send(&self, order: Order) {
        self.driver.mailbox.send(order);
    }

    /// Returns once the order has taken effect.
    pub(super) fn carry_out(&self, order: Order) {
        self.send(order);
        self.driver.wait();
    }

    pub(super) fn serve(&self, settings: &Settings, options: &Options) {
        let answers = Answers::new(
            settings,
            self.config.timecode_fps,
            self.transport.clone(),
            options.prefix.clone(),
        )
        .offering(&Offer {
            network: Some(Identity::of_file(&options.settings_path, &options.section)),
            ..self.offer.clone()
        });
        self.carry_out(Order::Serve(Box::new(answers)));
    }

    /// A change that has failed may have closed some.
    pub(super) fn has_its_addresses(&self) -> bool {
        self.config
            .addresses
            .by_role()
            .into_iter()
            .all(|(role, at)| self.find(role, at).is_some())
    }

    /// Whether the engine has ended without being told to.
    pub(super) fn is_broken(&self) -> bool {
        self.driver.has_ended()
    }

    pub(super) fn own_pair(&self) -> Option<&KeyPair> {
        self.keys.as_ref().map(|(pair, _)| pair)
    }

    pub(super) fn authorised(&self) -> Vec<NamedKey> {
        self.keys
            .as_ref()
            .map(|(_, keys)| keys.clone())
            .unwrap_or_default()
    }

    /// Lets in these keys only, and disconnects the holders of any other.
    pub(super) fn admit_only(&mut self, keys: Vec<NamedKey>) {
        if let Some((_, authorised)) = &mut self.keys {
            *authorised = keys;
            self.carry_out(Order::Configure(Box::new(setup(
                &self.config,
                self.keys.clone(),
            ))));
        }
    }

    fn configure(&mut self, options: &Options, settings: &Settings) {
        self.send(Order::Configure(Box::new(setup(
            &self.config,
            self.keys.clone(),
        ))));
        self.driver.mailbox.send(Command::Tune(
            self.config.socket.clone(),
            self.config.settings_workers,
        ));
        self.serve(settings, options);
    }

    fn find(&self, role: Role, wanted: &Endpoint) -> Option<&Listener> {
        self.listeners
            .iter()
            .find(|listener| listener.serves(role, wanted))
    }

    /// Closes those listeners with their connections, and returns whether there were any.
    fn release(&mut self, is_meant: impl Fn(&Listener) -> bool) -> bool {
        let ids: Vec<ListenerId> = self
            .listeners
            .extract_if(.., |it| is_meant(it))
            .map(|it| it.id)
            .collect();
        for &id in &ids {
            self.driver.mailbox.send(Command::Unlisten(id));
        }
        self.driver.wait();
        !ids.is_empty()
    }

    /// The socket file that a socket is to be offered on too, if any.
    fn file_for(&self, role: Role) -> Option<Endpoint> {
        let config = &self.config.ipc;
        let bound = self.bound.by_role()[role as usize].1;
        if !config.enabled {
            return None;
        }
        if matches!(bound, Endpoint::Ipc(_)) && config.explicit[role as usize].is_none() {
            return Some(bound.clone());
        }
        let path = ipc::path_for(
            config,
            config.explicit[role as usize].as_deref(),
            role.socket_name(),
            bound.port(),
        );
        path.map_err(|why| self.warn_of_file(role, &why))
            .ok()
            .map(Endpoint::Ipc)
    }

    /// If this fails, the endpoint is just not offered.
    fn bind_file(&mut self, role: Role, at: Endpoint) -> Option<Endpoint> {
        if self.find(role, &at).is_none() {
            let listener = Listener::bind(role, &at)
                .map_err(|why| self.warn_of_file(role, &why.to_string()))
                .ok()?;
            self.listeners.push(listener);
        }
        if at != *self.bound.by_role()[role as usize].1 {
            self.announce(role, &at);
        }
        Some(at)
    }

    fn warn_of_file(&self, role: Role, why: &str) {
        self.reporter.log(
            Level::Warning,
            format!("The {} has no ipc endpoint: {why}", role.socket_name()),
        );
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

fn bind(role: Role, at: &Endpoint, may_retry: bool, all: &Addresses) -> Result<Listener, Failure> {
    let refuse = |why: &str| {
        Failure::new(format!(
            "cannot listen on {at} ({}_address): {why}",
            role.socket_name()
        ))
    };
    let binding = (|| Listener::bind(role, at))
        .retry(REBINDING)
        .sleep(std::thread::sleep);
    binding
        .when(|error| may_retry && error.kind() == ErrorKind::AddrInUse)
        .call()
        .map_err(|error| match error.kind() {
            ErrorKind::AddrInUse => Failure {
                occupant: Some(all.settings.seen_from_here()),
                ..refuse("another program is using that port")
            },
            ErrorKind::AddrNotAvailable => refuse("this computer has no such address or interface"),
            _ => refuse(&error.to_string()),
        })
}

fn setup(config: &BrokerConfig, keys: Keys) -> Setup {
    Setup {
        authenticator: Authenticator {
            keys,
            whitelist: config.whitelist.clone(),
            trusts_ipc: false,
        },
        logs_admissions: config.auth_verbose,
        limits: Limits {
            frame: config.max_frame_bytes,
            message: config.max_message_bytes,
        },
        max_queue_bytes: config.max_queue_bytes,
        heartbeat: config.heartbeat,
        has_subscription_table: config.subscription_table,
        editors: None,
    }
}

fn check_consent(options: &Options, config: &BrokerConfig) -> Result<(), Failure> {
    let addresses = config.addresses.by_role().map(|(_, at)| at);
    match addresses
        .into_iter()
        .chain(&config.edit.address)
        .find(|at| !at.is_local())
    {
        Some(at) if !options.may_listen_widely => Err(Failure::new(format!(
            "other computers could reach {at}, and nobody has agreed to that"
        ))),
        _ => Ok(()),
    }
}

fn read_keys(encryption: &Encryption) -> Result<(KeyPair, Vec<NamedKey>), Failure> {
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
