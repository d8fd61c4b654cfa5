//! Finds out why agents cannot join, or soon will not.

use std::path::PathBuf;
use std::time::Duration;

use super::{Check, Checks, Problem, network, system};
use crate::keys::KeyFolder;
use crate::settings::{BrokerConfig, Prefix, Settings};
use crate::source::{Address, JoinOptions};

/// What to examine.
#[derive(Clone, Debug)]
pub struct Examination {
    /// A settings file, for a broker on this computer.
    pub settings_path: Option<PathBuf>,
    /// A broker that should answer. Without one, the file's is tried.
    pub address: Option<Address>,
    /// An exchange that should be there. With this, nothing else is checked.
    pub exchange: Option<crate::amqp::Exchange>,
    /// Where relative attachments start.
    pub prefix: Prefix,
    /// For an encrypted network: the folder, our own key's name and the broker's.
    pub keys: Option<(KeyFolder, String, String)>,
    /// Whether to listen for rooms that two brokers claim.
    pub listen_for_rooms: bool,
    /// How long to wait for each answer.
    pub timeout: Duration,
}

impl Default for Examination {
    fn default() -> Self {
        Self {
            settings_path: None,
            address: None,
            exchange: None,
            prefix: Prefix::of_this_program(),
            keys: None,
            listen_for_rooms: true,
            timeout: Duration::from_secs(2),
        }
    }
}

impl Examination {
    /// Runs every check that applies. It takes a few seconds, and changes nothing.
    pub fn run(&self) -> Vec<Check> {
        let mut checks = Checks::default();
        if let Some(exchange) = &self.exchange {
            match crate::amqp::check(exchange, self.timeout) {
                Ok(()) => checks.pass("exchange", format!("{exchange} is there, and lets us in")),
                Err(error) => checks.fail("exchange", error),
            }
            return checks.0;
        }
        let file = self.check_file(&mut checks);
        let own = file.as_ref().map(|(_, config)| &config.addresses);
        if let Some(options) = self.check_keys(&mut checks) {
            network::check_broker(self.address.as_ref(), own, &options, &mut checks);
        }
        if let Some((settings, config)) = &file {
            check_computer(settings, config, &self.prefix, &mut checks);
        }
        if self.listen_for_rooms {
            network::check_rooms(&mut checks);
        }
        checks.0
    }

    fn check_file(&self, checks: &mut Checks) -> Option<(Settings, BrokerConfig)> {
        let path = self.settings_path.as_ref()?;
        let read = || -> Result<(Settings, (BrokerConfig, Vec<String>)), String> {
            let settings = Settings::read(path).map_err(|error| error.to_string())?;
            let config =
                BrokerConfig::of(&settings, "broker").map_err(|error| error.to_string())?;
            Ok((settings, config))
        };
        let (settings, (config, warnings)) = read()
            .map_err(|error| checks.fail("settings", error))
            .ok()?;
        checks.pass("settings", format!("{} is valid", path.display()));
        for warning in warnings {
            checks.warn("settings", format!("{warning}. Correct that in the file."));
        }
        Some((settings, config))
    }

    /// The options to join with; none if the keys are not usable.
    fn check_keys(&self, checks: &mut Checks) -> Option<JoinOptions> {
        let mut options = JoinOptions {
            name: "doctor".to_owned(),
            timeout: self.timeout,
            ..JoinOptions::default()
        };
        if let Some((folder, own, broker)) = &self.keys {
            let fix =
                "Make a pair with `mads-inspect keypair`, and copy the broker's public key here.";
            let failed = |error| checks.fail("keys", format!("{error}. {fix}"));
            options.credentials = Some(folder.credentials(own, broker).map_err(failed).ok()?);
            checks.pass(
                "keys",
                format!("{own}.key, {own}.pub and {broker}.pub hold valid keys"),
            );
        }
        Some(options)
    }
}

/// Those of the doctor's checks of this computer that do not pass.
pub(crate) fn problems_of_computer(
    settings: &Settings,
    config: &BrokerConfig,
    prefix: &Prefix,
) -> Vec<Problem> {
    let mut checks = Checks::default();
    check_computer(settings, config, prefix, &mut checks);
    let all = checks.0.into_iter();
    all.filter_map(|check| check.into_problem("Checked on the broker's computer."))
        .collect()
}

fn check_computer(
    settings: &Settings,
    config: &BrokerConfig,
    prefix: &Prefix,
    checks: &mut Checks,
) {
    check_attachments(settings, prefix, checks);
    system::check_open_files(config, checks);
    system::check_buffer_caps(config, checks);
}

/// An attachment is code, so it is only looked at, never loaded.
fn check_attachments(settings: &Settings, prefix: &Prefix, checks: &mut Checks) {
    for (agent, _) in settings.sections() {
        let Some(written) = settings.attachment_of(agent) else {
            continue;
        };
        let path = prefix.attachment(written);
        let shown = path.display();
        if path.is_file() && std::fs::File::open(&path).is_ok() {
            checks.pass("attachment", format!("[{agent}] gets {shown}"));
        } else {
            let fix = "Correct the path; a relative one starts at the broker's program, or at \
                           bin under --prefix.";
            checks.fail(
                "attachment",
                format!("[{agent}]: {shown} is not a readable file. {fix}"),
            );
        }
    }
}
