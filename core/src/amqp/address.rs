//! How a user names an exchange.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use lapin::types::ShortString;
use lapin::uri::{AMQPScheme, AMQPUri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::{Position, Url};

use super::AmqpError;
use crate::password::Password;
use crate::simulation::RUN_PREFIX;

/// Where a password is looked for if the address has none, so that it need not be in a command.
const PASSWORD_VARIABLE: &str = "MADS_AMQP_PASSWORD";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// An exchange, and how to get to it. It is never written with its password.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exchange {
    /// The server's name or address.
    pub host: String,
    /// By default 5672, or 5671 with TLS.
    pub port: u16,
    /// Whether the connection is encrypted.
    pub is_tls: bool,
    /// A PEM file of authorities that are trusted besides the system's.
    pub ca_file: Option<PathBuf>,
    /// Where the server's management API is, unless that is the usual place.
    pub management: Option<String>,
    /// The virtual host.
    pub vhost: String,
    /// Who logs in.
    pub user: String,
    /// Without it, the password is that in `MADS_AMQP_PASSWORD`, or else `guest`.
    pub password: Option<Password>,
    /// The exchange's name.
    pub name: String,
    /// A durable queue that keeps messages while nobody reads it.
    pub queue: Option<String>,
    /// Whether it belongs to a simulation run. Reading then ends when the run stops.
    pub is_run: bool,
}

impl Exchange {
    /// Whether a text begins like the address of an exchange, even if the rest is wrong.
    pub fn is_meant(text: &str) -> bool {
        let scheme = text.trim_start().split_once(":/").map(|(scheme, _)| scheme);
        scheme.is_some_and(|scheme| scheme.parse::<AMQPScheme>().is_ok())
    }

    /// The exchange of a run on the same server.
    pub fn of_run(&self, name: &str) -> Self {
        Self {
            name: name.to_owned(),
            queue: None,
            is_run: true,
            ..self.clone()
        }
    }

    /// The user, the server and the virtual host, which together identify a password.
    pub fn account(&self) -> String {
        let [user, vhost] =
            [&self.user, &self.vhost].map(|part| utf8_percent_encode(part, ESCAPED));
        format!(
            "amqp{}://{user}@{}/{vhost}",
            if self.is_tls { "s" } else { "" },
            self.server()
        )
    }

    /// Without a slash at its end.
    pub fn management_url(&self) -> String {
        let (scheme, port) = if self.is_tls {
            ("https", 15671)
        } else {
            ("http", 15672)
        };
        self.management
            .clone()
            .unwrap_or_else(|| format!("{scheme}://{}", self.at_port(port)))
    }

    pub(super) fn server(&self) -> String {
        self.at_port(self.port)
    }

    fn at_port(&self, port: u16) -> String {
        if self.host.contains(':') {
            format!("[{}]:{port}", self.host)
        } else {
            format!("{}:{port}", self.host)
        }
    }

    pub(super) fn uri(&self) -> Result<AMQPUri, AmqpError> {
        let mut uri = AMQPUri {
            scheme: if self.is_tls {
                AMQPScheme::AMQPS
            } else {
                AMQPScheme::AMQP
            },
            ..AMQPUri::default()
        };
        uri.authority.host = self.host.clone();
        uri.authority.port = self.port;
        uri.vhost = short("virtual host", &self.vhost)?.to_string();
        let login = &mut uri.authority.userinfo;
        login.username.clone_from(&self.user);
        let given = self
            .password
            .as_ref()
            .map(|password| password.reveal().to_owned());
        if let Some(password) = given.or_else(|| std::env::var(PASSWORD_VARIABLE).ok()) {
            login.password = password;
        }
        Ok(uri)
    }
}

/// A name as the protocol carries it. lapin's own conversion would panic on a long one.
pub(super) fn short(what: &'static str, text: &str) -> Result<ShortString, AmqpError> {
    let name = if text.contains('\0') {
        None
    } else {
        ShortString::try_new(text).ok()
    };
    name.ok_or(AmqpError::BadName {
        what,
        bytes: text.len(),
    })
}

/// Reads `amqp[s]://user:password@host:port/vhost?exchange=NAME[&queue=NAME][&cacertfile=PATH]
/// [&management=URL][&run]`.
/// No error repeats any of the text, since a mistake can put the password anywhere in it.
impl FromStr for Exchange {
    type Err = AmqpError;

    fn from_str(text: &str) -> Result<Self, AmqpError> {
        let refuse = |reason: &'static str| AmqpError::BadAddress(reason);
        // An unescaped character makes the rest of a password look like another part of the URL.
        let misplaced = "in a name or a password, write %2f for /, %3f for ?, %40 for the at sign \
                         and %23 for #";
        let url = Url::parse(text.trim()).map_err(|_| {
            refuse(
                "its host or port cannot be read. In a password, write %2f for /, %3f for ? and \
                 %23 for #",
            )
        })?;
        let query = url.query().unwrap_or_default();
        if !url.has_host() {
            return Err(refuse("it begins with amqp://HOST or amqps://HOST"));
        } else if url.fragment().is_some() || url.path().contains('@') || query.contains('@') {
            return Err(refuse(misplaced));
        }
        let uri: AMQPUri = url[..Position::AfterPath]
            .parse()
            .map_err(|_| refuse("its host, port or virtual host cannot be read"))?;
        let has_password = url.password().is_some();
        let mut exchange = Self {
            host: uri.authority.host,
            port: uri.authority.port,
            is_tls: uri.scheme == AMQPScheme::AMQPS,
            ca_file: None,
            management: None,
            vhost: Some(uri.vhost)
                .filter(|vhost| !vhost.is_empty())
                .unwrap_or("/".to_owned()),
            user: uri.authority.userinfo.username,
            password: has_password.then_some(uri.authority.userinfo.password.into()),
            name: String::new(),
            queue: None,
            is_run: false,
        };
        // `Url::query_pairs` would read a `+` as a space.
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let value: String = percent_decode_str(value)
                .decode_utf8()
                .map_err(|_| refuse("a name in it is not UTF-8"))?
                .into();
            match key {
                "exchange" => exchange.name = short("exchange's name", &value)?.to_string(),
                "queue" if !value.is_empty() => {
                    exchange.queue = Some(short("queue's name", &value)?.to_string())
                }
                "cacertfile" if exchange.is_tls => exchange.ca_file = Some(value.into()),
                "cacertfile" => return Err(refuse("cacertfile is for amqps://")),
                "management" => exchange.management = Some(plain_url(&value)?),
                "run" => exchange.is_run = true,
                _ => {
                    return Err(refuse(
                        "its options are exchange=NAME, queue=NAME, cacertfile=PATH, management=URL and run",
                    ));
                }
            }
        }
        exchange.is_run |= exchange.name.starts_with(RUN_PREFIX);
        (!exchange.name.is_empty())
            .then_some(exchange)
            .ok_or(refuse("it ends in ?exchange=NAME"))
    }
}

fn plain_url(text: &str) -> Result<String, AmqpError> {
    let is_plain = |url: &Url| {
        let has_more = !url.username().is_empty()
            || url.password().is_some()
            || !url[Position::AfterPath..].is_empty();
        matches!(url.scheme(), "http" | "https") && !has_more
    };
    let url = Url::parse(text).ok().filter(is_plain);
    let url = url.ok_or(AmqpError::BadAddress(
        "management is http://HOST:PORT or https://HOST:PORT, with no user",
    ))?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

impl fmt::Display for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}?exchange={}",
            self.account(),
            utf8_percent_encode(&self.name, ESCAPED)
        )?;
        if let Some(queue) = &self.queue {
            write!(f, "&queue={}", utf8_percent_encode(queue, ESCAPED))?;
        }
        if let Some(path) = &self.ca_file {
            write!(
                f,
                "&cacertfile={}",
                utf8_percent_encode(&path.to_string_lossy(), ESCAPED)
            )?;
        }
        if let Some(url) = &self.management {
            const IN_URL: &AsciiSet = &ESCAPED.remove(b':').remove(b'/');
            write!(f, "&management={}", utf8_percent_encode(url, IN_URL))?;
        }
        f.write_str(if self.is_run && !self.name.starts_with(RUN_PREFIX) {
            "&run"
        } else {
            ""
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn defaults_are_filled_in_and_the_password_is_left_out() {
        let cases = [
            (
                "amqp://rig?exchange=a",
                "amqp://guest@rig:5672/%2F?exchange=a",
            ),
            (
                "amqps://me:p%40@[::1]/?exchange=a+b&queue=q",
                "amqps://me@[::1]:5671/%2F?exchange=a%2Bb&queue=q",
            ),
            (
                "amqp://rig?exchange=a&management=https://web/mq/",
                "amqp://guest@rig:5672/%2F?exchange=a&management=https://web/mq",
            ),
        ];
        for (text, written) in cases {
            assert_eq!(text.parse::<Exchange>().unwrap().to_string(), written);
        }
        assert_eq!(
            cases[1]
                .0
                .parse::<Exchange>()
                .unwrap()
                .password
                .unwrap()
                .reveal(),
            "p@"
        );
        for text in [
            "amqp://rig",
            "amqp://rig?exchange=a&quue=b",
            "amqp:rig",
            "amqp://rig?exchange=a&management=rig:80",
            "amqp://rig?exchange=a&management=http://me:SECRET%40rig",
            "amqp://rig:x?exchange=a",
        ] {
            assert!(text.parse::<Exchange>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_password_shows_however_it_is_written(before in "[0-9/?#@:%&= ]{0,3}", after in "[0-9/?#@:%&= ]{0,3}") {
            let parsed = format!("amqp://me:{before}SECRET{after}@rig/v?exchange=a").parse::<Exchange>();
            let shown = parsed.as_ref().map_or_else(ToString::to_string, ToString::to_string);
            prop_assert!(!format!("{shown} {parsed:?}").contains("SECRET"), "{}", shown);
        }

        #[test]
        fn any_names_survive_being_written(names in proptest::array::uniform4("[a/?#@:%&=+ é]{1,4}"), is_run: bool) {
            let [user, vhost, name, queue] = names;
            let exchange = Exchange { user, vhost, name, queue: Some(queue), is_run, .."amqp://rig?exchange=a".parse().unwrap() };
            prop_assert_eq!(exchange.to_string().parse::<Exchange>().unwrap(), exchange);
        }
    }
}
