//! How a user names a database.

use std::fmt;
use std::net::Ipv6Addr;
use std::num::NonZeroU16;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::password::Password;
use crate::recording::RecordingError;

const SCHEME: &str = "mongodb://";
const DEFAULT_PORT: u16 = 27017;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
const ESCAPED_IN_OPTION: &AsciiSet = &ESCAPED.remove(b':');

/// A database, and how to get to it. It is never written with its password.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Database {
    /// The name or address of each server, with its port. There is at least one.
    pub(super) servers: Vec<(String, u16)>,
    /// The database's own name.
    pub name: String,
    /// Who logs in, if anybody.
    pub user: Option<String>,
    /// Without it, a user's password is that in `MADS_MONGO_PASSWORD`.
    pub password: Option<Password>,
    /// The id of a run that SimCES's LogWriter has stored. With none, it is MADS's logger's.
    pub simulation: Option<String>,
    /// For the driver, such as `authSource` and `tls`.
    pub(super) options: Vec<(String, String)>,
}

impl Database {
    /// Whether a text begins like the address of a database, even if the rest is wrong.
    pub fn is_meant(text: &str) -> bool {
        let scheme = text.trim_start().split_once(":/").map(|(scheme, _)| scheme);
        scheme.is_some_and(|it| matches!(&*it.to_lowercase(), "mongodb" | "mongodb+srv"))
    }

    /// The user and the servers, which together identify a password.
    pub fn account(&self) -> String {
        let user = self
            .user
            .as_deref()
            .map(|it| utf8_percent_encode(it, ESCAPED));
        let login = user.map(|user| format!("{user}@")).unwrap_or_default();
        format!("{SCHEME}{login}{}", self.server_list())
    }

    /// A short name, for a title or a legend.
    pub fn short_name(&self) -> String {
        match &self.simulation {
            Some(id) => format!("Run {id}"),
            None => format!("{} on {}", self.name, self.servers[0].0),
        }
    }

    pub(super) fn server_list(&self) -> String {
        let server = |(host, port): &(String, u16)| match host.parse::<Ipv6Addr>() {
            Ok(_) => format!("[{host}]:{port}"),
            Err(_) => format!("{host}:{port}"),
        };
        Vec::from_iter(self.servers.iter().map(server)).join(",")
    }

    pub(super) fn has_option(&self, name: &str) -> bool {
        self.options
            .iter()
            .any(|(key, _)| key.eq_ignore_ascii_case(name))
    }

    /// Reads an address, whose database may have no name. No error repeats any of the text, since a
    /// mistake can put the password anywhere in it.
    pub(super) fn parse_server(text: &str) -> Result<Self, &'static str> {
        let text = text.trim();
        let rest = match text.split_at_checked(SCHEME.len()) {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case(SCHEME) => rest,
            _ if text.starts_with("mongodb+srv") => {
                return Err("mongodb+srv is not looked up: name its servers after mongodb://");
            }
            _ => return Err("it begins with mongodb://HOST"),
        };
        let (authority, rest) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        if rest.contains('@') {
            return Err(
                "in a name or a password, write %2f for /, %3f for ? and %40 for the at sign",
            );
        }
        let (login, servers) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut database = Self {
            servers: servers.split(',').map(server).collect::<Result<_, _>>()?,
            name: decoded(path.trim_matches('/'))?,
            user: Some(decoded(user)?).filter(|it| !it.is_empty()),
            password: Some(decoded(password)?)
                .filter(|it| !it.is_empty())
                .map(Password::from),
            simulation: None,
            options: Vec::new(),
        };
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let key = decoded(key)?;
            match &*key.to_lowercase() {
                "simulation" if value.is_empty() => return Err("simulation=ID lacks its id"),
                "simulation" => database.simulation = Some(decoded(value)?),
                secret if secret.contains("password") || secret == "authmechanismproperties" => {
                    return Err("its options take no secret: write USER:PASSWORD before the host");
                }
                _ => database.options.push((key, decoded(value)?)),
            }
        }
        Ok(database)
    }

    pub(super) fn check_name(&self) -> Result<(), &'static str> {
        if self.name.is_empty() {
            Err("it needs the database's name, as in mongodb://localhost/mads")
        } else if self.name.contains(['/', '\\', '.', ' ', '"', '$', '\0']) {
            Err("a database's name has no space, and none of / \\ . \" $")
        } else {
            Ok(())
        }
    }
}

/// Such as `?a=1&b=2`, or nothing.
pub(super) fn query_of<'a>(options: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let mut query = String::new();
    for (key, value) in options {
        let [key, value] = [key, value].map(|it| utf8_percent_encode(it, ESCAPED_IN_OPTION));
        query.push(if query.is_empty() { '?' } else { '&' });
        query += &format!("{key}={value}");
    }
    query
}

fn server(text: &str) -> Result<(String, u16), &'static str> {
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) if !text.ends_with(']') => (host, port.parse::<NonZeroU16>().ok()),
        _ => (text, NonZeroU16::new(DEFAULT_PORT)),
    };
    let host = match url::Host::parse(host) {
        Ok(url::Host::Ipv6(address)) => address.to_string(),
        Ok(host) => host.to_string(),
        Err(_) => return Err("its host cannot be read"),
    };
    Ok((
        host,
        port.ok_or("its port is a number from 1 to 65535")?.get(),
    ))
}

fn decoded(text: &str) -> Result<String, &'static str> {
    let text = percent_decode_str(text).decode_utf8();
    text.map(String::from)
        .map_err(|_| "a name in it is not UTF-8")
}

/// Reads `mongodb://[user[:password]@]host[:port][,…]/database[?simulation=ID][&OPTION=VALUE…]`.
impl FromStr for Database {
    type Err = RecordingError;

    fn from_str(text: &str) -> Result<Self, RecordingError> {
        let parsed = Self::parse_server(text).and_then(|it| it.check_name().map(|()| it));
        parsed.map_err(|cause| {
            RecordingError::Unreadable(format!("not the address of a database: {cause}"))
        })
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let run = self.simulation.as_deref().map(|id| ("simulation", id));
        let options = self.options.iter().map(|(key, value)| (&**key, &**value));
        write!(
            f,
            "{}/{}{}",
            self.account(),
            utf8_percent_encode(&self.name, ESCAPED),
            query_of(run.into_iter().chain(options))
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn defaults_are_filled_in_and_the_password_is_left_out() {
        for (text, written) in [
            ("mongodb://rig/lab", "mongodb://rig:27017/lab"),
            (
                " MongoDB://me:p%40@[::1],b:7/lab/?tls=true&simulation=2020-01-01T00:00:00.000Z",
                "mongodb://me@[::1]:27017,b:7/lab?simulation=2020-01-01T00:00:00.000Z&tls=true",
            ),
        ] {
            let database: Database = text.parse().unwrap();
            assert_eq!(database.to_string(), written);
            assert_eq!(written.parse::<Database>().unwrap().to_string(), written);
        }
        for (text, cause) in [
            ("mongodb://rig", "the database's name"),
            ("mongodb://rig/a.b", "none of"),
            ("mongodb://rig:0/a", "its port"),
            ("mongodb:///a", "its host"),
            ("mongodb:/rig/a", "it begins with"),
            ("mongodb+srv://rig/a", "name its servers"),
            ("mongodb://rig/a?simulation=", "lacks its id"),
            ("mongodb://rig/a?proxyPassword=x", "no secret"),
        ] {
            let error = text.parse::<Database>().unwrap_err().to_string();
            assert!(
                Database::is_meant(text) && error.contains(cause),
                "{text}: {error}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_password_shows_however_it_is_written(before in "[0-9/?#@:%&=, ]{0,3}", after in "[0-9/?#@:%&=, ]{0,3}") {
            let parsed = format!("mongodb://me:{before}SECRET{after}@rig/lab?tls=true").parse::<Database>();
            let shown = parsed.as_ref().map_or_else(ToString::to_string, ToString::to_string);
            prop_assert!(!format!("{shown} {parsed:?}").to_uppercase().contains("SECRET"), "{}", shown);
        }
    }
}
