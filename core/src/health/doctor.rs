//! Finds out why agents cannot join, or soon will not.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use super::{Problem, network, system};
use crate::keys::KeyFolder;
use crate::settings::{BrokerConfig, Prefix, Settings, Severity};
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

/// How a check came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Nothing to do.
    Ok,
    /// It works, but not as well as it could, or not for long.
    Warning,
    /// It does not work.
    Failed,
}

/// One finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// What was checked, in one word.
    pub name: &'static str,
    /// How it came out.
    pub verdict: Verdict,
    /// What was found and, unless all is well, what to do.
    pub message: String,
}

#[derive(Default)]
pub(super) struct Findings(pub Vec<Check>);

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

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ok => "ok",
            Self::Warning => "warning",
            Self::Failed => "failed",
        })
    }
}

impl Findings {
    pub(super) fn add(&mut self, name: &'static str, verdict: Verdict, message: impl ToString) {
        let message = crate::text::printable(&message.to_string());
        self.0.push(Check {
            name,
            verdict,
            message,
        });
    }
}

impl Examination {
    /// Runs every check that applies. It takes a few seconds, and changes nothing.
    pub fn run(&self) -> Vec<Check> {
        let mut findings = Findings::default();
        if let Some(exchange) = &self.exchange {
            match crate::amqp::check(exchange, self.timeout) {
                Ok(()) => findings.add(
                    "exchange",
                    Verdict::Ok,
                    format!("{exchange} is there, and lets us in"),
                ),
                Err(error) => findings.add("exchange", Verdict::Failed, error),
            }
            return findings.0;
        }
        let file = self.check_file(&mut findings);
        let own = file.as_ref().map(|(_, config)| &config.addresses);
        if let Some(options) = self.check_keys(&mut findings) {
            network::check_broker(self.address.as_ref(), own, &options, &mut findings);
        }
        if let Some((settings, config)) = &file {
            check_computer(settings, config, &self.prefix, &mut findings);
        }
        if self.listen_for_rooms {
            network::check_rooms(&mut findings);
        }
        findings.0
    }

    fn check_file(&self, findings: &mut Findings) -> Option<(Settings, BrokerConfig)> {
        let path = self.settings_path.as_ref()?;
        let read = || -> Result<(Settings, (BrokerConfig, Vec<String>)), String> {
            let settings = Settings::read(path).map_err(|error| error.to_string())?;
            let config =
                BrokerConfig::of(&settings, "broker").map_err(|error| error.to_string())?;
            Ok((settings, config))
        };
        let (settings, (config, warnings)) = read()
            .map_err(|error| findings.add("settings", Verdict::Failed, error))
            .ok()?;
        findings.add(
            "settings",
            Verdict::Ok,
            format!("{} is valid", path.display()),
        );
        for warning in warnings {
            findings.add(
                "settings",
                Verdict::Warning,
                format!("{warning}. Correct that in the file."),
            );
        }
        Some((settings, config))
    }

    /// The options to join with; none if the keys are not usable.
    fn check_keys(&self, findings: &mut Findings) -> Option<JoinOptions> {
        let mut options = JoinOptions {
            name: "doctor".to_owned(),
            timeout: self.timeout,
            ..JoinOptions::default()
        };
        if let Some((folder, own, broker)) = &self.keys {
            let fix =
                "Make a pair with `mads-inspect keypair`, and copy the broker's public key here.";
            let failed = |error| findings.add("keys", Verdict::Failed, format!("{error}. {fix}"));
            options.credentials = Some(folder.credentials(own, broker).map_err(failed).ok()?);
            findings.add(
                "keys",
                Verdict::Ok,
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
    let mut findings = Findings::default();
    check_computer(settings, config, prefix, &mut findings);
    let problem = |check: Check| {
        let severity = match check.verdict {
            Verdict::Ok => return None,
            // Linux's own defaults cause this, and it costs only speed.
            Verdict::Warning if check.name == "buffers" => Severity::Note,
            Verdict::Warning => Severity::Warning,
            Verdict::Failed => Severity::Error,
        };
        Some(Problem::new(
            check.name,
            severity,
            check.message,
            "Checked on the broker's computer.",
        ))
    };
    findings.0.into_iter().filter_map(problem).collect()
}

fn check_computer(
    settings: &Settings,
    config: &BrokerConfig,
    prefix: &Prefix,
    findings: &mut Findings,
) {
    check_attachments(settings, prefix, findings);
    system::check_open_files(config, findings);
    system::check_buffer_caps(config, findings);
}

/// An attachment is code, so it is only looked at, never loaded.
fn check_attachments(settings: &Settings, prefix: &Prefix, findings: &mut Findings) {
    for (agent, _) in settings.sections() {
        let Some(written) = settings.attachment_of(agent) else {
            continue;
        };
        let path = prefix.attachment(written);
        let shown = path.display();
        if path.is_file() && std::fs::File::open(&path).is_ok() {
            findings.add("attachment", Verdict::Ok, format!("[{agent}] gets {shown}"));
        } else {
            let fix = "Correct the path; a relative one starts at the broker's program, or at \
                           bin under --prefix.";
            findings.add(
                "attachment",
                Verdict::Failed,
                format!("[{agent}]: {shown} is not a readable file. {fix}"),
            );
        }
    }
}
