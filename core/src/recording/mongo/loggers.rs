//! The databases that a settings file has its loggers write to.

use std::net::IpAddr;

use super::Database;
use crate::Value;
use crate::settings::{SectionKind, Settings};

const DEFAULT_URI: &str = "mongodb://localhost:27017";
const DEFAULT_NAME: &str = "mads";

/// Where one logger writes.
#[derive(Clone, Debug, PartialEq)]
pub struct LoggerDatabase {
    /// The logger's section.
    pub section: String,
    /// As the logger sees it.
    database: Database,
}

impl LoggerDatabase {
    /// Of `[logger]`, and of any other agent's section with a logger's keys. One whose address
    /// cannot be read is left out.
    pub fn all_in(settings: &Settings) -> Vec<Self> {
        let sections = settings.sections().map(|(name, _)| name.to_owned());
        let agents = sections.filter(|name| settings.kind_of(name) == SectionKind::Agent);
        agents.filter_map(|name| Self::of(settings, name)).collect()
    }

    fn of(settings: &Settings, section: String) -> Option<Self> {
        let text = |key: &str| settings.get(&[&section, key]).and_then(Value::as_str);
        let uri = text("mongo_uri");
        let name = text("mongo_db");
        if section != "logger" && uri.or(name).is_none() {
            return None;
        }
        let mut database = Database::parse_server(uri.unwrap_or(DEFAULT_URI)).ok()?;
        // The path of the logger's address says only where its user is defined.
        let home = std::mem::replace(&mut database.name, name.unwrap_or(DEFAULT_NAME).to_owned());
        if database.user.is_some() && !database.has_option("authSource") {
            let home = if home.is_empty() {
                "admin".to_owned()
            } else {
                home
            };
            database.options.push(("authSource".to_owned(), home));
        }
        database.check_name().ok()?;
        Some(Self { section, database })
    }

    /// As it is reached from here. `localhost` in the file is the logger's `computer`, where that
    /// is another.
    pub fn seen_from_here(&self, computer: Option<&str>) -> Database {
        let mut database = self.database.clone();
        for (host, _) in &mut database.servers {
            let address = host.parse::<IpAddr>();
            let is_local = host == "localhost"
                || address.is_ok_and(|it| it.is_loopback() || it.is_unspecified());
            if is_local && let Some(computer) = computer {
                computer.clone_into(host);
            }
        }
        database
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_logger_has_its_database_on_its_own_computer() {
        let text = r#"
            [logger]
            [other]
            [second]
            mongo_uri = "mongodb://me:secret@127.0.0.1:7"
            mongo_db = "lab"
            [third]
            mongo_uri = "mongodb://me:secret@nas/users"
            [broken]
            mongo_uri = "nas"
        "#;
        let loggers = LoggerDatabase::all_in(&Settings::parse(text).unwrap());
        let seen = loggers
            .iter()
            .map(|it| it.seen_from_here(Some("pi")).to_string());
        assert_eq!(
            Vec::from_iter(seen),
            [
                "mongodb://pi:27017/mads",
                "mongodb://me@pi:7/lab?authSource=admin",
                "mongodb://me@nas:27017/mads?authSource=users",
            ]
        );
        let local = loggers[1].seen_from_here(None);
        assert_eq!(local.account(), "mongodb://me@127.0.0.1:7");
        assert_eq!(local.password.unwrap().reveal(), "secret");
    }
}
