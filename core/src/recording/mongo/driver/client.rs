//! A connection to one database, whose every wait ends if it is cancelled or the server goes.

use std::time::Duration;

use futures_util::TryStreamExt as _;
use mongodb::bson::{RawDocumentBuf, doc};
use mongodb::error::{Error, ErrorKind};
use mongodb::options::{ClientOptions, Credential};
use mongodb::results::CollectionType;
use tokio::runtime::Runtime;
use tokio::time::{sleep, timeout};

use crate::Cancel;
use crate::recording::mongo::Database;
use crate::recording::mongo::address::query_of;
use crate::text::{self, excerpt};

/// Where a password is looked for if the address has none, so that it need not be in a command.
const PASSWORD_VARIABLE: &str = "MADS_MONGO_PASSWORD";
/// How long a server has to answer, unless `serverSelectionTimeoutMS` says otherwise.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
/// A search of a large collection is silent for long, so the server is pinged this often meanwhile.
const PING_PERIOD: Duration = Duration::from_secs(2);
const GOODBYE_TIMEOUT: Duration = Duration::from_millis(200);
/// The code of the server's error for what a user may not do.
const UNAUTHORIZED: i32 = 13;

pub(super) struct Client {
    database: mongodb::Database,
    timeout: Duration,
    cancel: Cancel,
    /// It is taken only when the client is dropped.
    runtime: Option<Runtime>,
}

/// Why a database cannot be read, in words that follow its name.
#[derive(Debug, thiserror::Error)]
pub(in crate::recording::mongo) enum Failure {
    #[error("the server has refused the user or the password")]
    Login,
    #[error("{0}")]
    Other(String),
}

impl Client {
    /// Also gives the names of the collections, without the views and the server's own.
    pub(super) fn open(
        database: &Database,
        cancel: &Cancel,
    ) -> Result<(Self, Vec<String>), Failure> {
        let attempt = |home: &str| {
            let client = Self::connect(database, home, cancel)?;
            let names = client.collection_names()?;
            Ok((client, names))
        };
        match attempt(&database.name) {
            // That is where MongoDB's own container image puts its user.
            Err(Failure::Login) if !database.has_option("authSource") => attempt("admin"),
            outcome => outcome,
        }
    }

    pub(super) fn collection(&self, name: &str) -> mongodb::Collection<RawDocumentBuf> {
        self.database.collection(name)
    }

    /// Runs one of the driver's operations.
    pub(super) fn wait<T>(
        &self,
        operation: impl IntoFuture<Output = Result<T, Error>>,
    ) -> Result<T, Failure> {
        let (sender, cancelled) = tokio::sync::oneshot::channel();
        let _callback = self.cancel.on_cancel(move || _ = sender.send(()));
        let outcome = async {
            tokio::select! {
                outcome = operation.into_future() => Ok(outcome?),
                failure = self.watch_server() => Err(failure),
                _ = cancelled => Err("it was cancelled".to_owned().into()),
            }
        };
        match &self.runtime {
            Some(runtime) => runtime.block_on(outcome),
            None => Err("the connection is closed".to_owned().into()),
        }
    }

    /// `home` is the database in which the user is defined, unless the address names another.
    fn connect(database: &Database, home: &str, cancel: &Cancel) -> Result<Self, Failure> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("mongodb")
            .enable_all()
            .build()
            .map_err(|error| error.to_string())?;
        let given = database
            .options
            .iter()
            .map(|(key, value)| (&**key, &**value));
        // The driver's errors quote the address, so the login is not in it.
        let login = if database.user.is_some() {
            "user:password@"
        } else {
            ""
        };
        let address = format!(
            "mongodb://{login}{}/{}",
            database.server_list(),
            query_of(given)
        );
        let mut options = runtime.block_on(ClientOptions::parse(&address).into_future())?;
        if let Some(user) = &database.user {
            let credential = options.credential.get_or_insert_with(Credential::default);
            credential.username = Some(user.clone());
            credential.password = Some(password_of(database)?);
            if !database.has_option("authSource") {
                credential.source = Some(home.to_owned());
            }
        }
        options
            .app_name
            .get_or_insert_with(|| "MADS Studio".to_owned());
        let timeout = *options
            .server_selection_timeout
            .get_or_insert(DEFAULT_TIMEOUT);
        options.connect_timeout.get_or_insert(timeout);
        let client = runtime.block_on(async { mongodb::Client::with_options(options) })?;
        Ok(Self {
            database: client.database(&database.name),
            timeout,
            cancel: cancel.clone(),
            runtime: Some(runtime),
        })
    }

    fn collection_names(&self) -> Result<Vec<String>, Failure> {
        let mut names: Vec<String> = self.wait(async {
            let mut names = Vec::new();
            let mut listed = self.database.list_collections().await?;
            while let Some(it) = listed.try_next().await? {
                if it.collection_type == CollectionType::Collection
                    && !it.name.starts_with("system.")
                {
                    names.push(it.name);
                }
            }
            Ok(names)
        })?;
        if names.is_empty() {
            let mut others = self
                .wait(self.database.client().list_database_names())
                .unwrap_or_default();
            others
                .retain(|it| !["admin", "config", "local", self.database.name()].contains(&&**it));
            let mut cause = "that database is empty, or does not exist".to_owned();
            if !others.is_empty() {
                cause += &format!(". The server has {}", text::list(others, 10));
            }
            return Err(cause.into());
        }
        names.sort();
        Ok(names)
    }

    /// Returns once the server has stopped answering. The driver would wait for it for ever.
    async fn watch_server(&self) -> Failure {
        loop {
            sleep(PING_PERIOD).await;
            let ping = self.database.run_command(doc! { "ping": 1 });
            match timeout(2 * self.timeout, ping.into_future()).await {
                Ok(Ok(_)) => {}
                Ok(Err(error)) => return error.into(),
                Err(_) => return "the server has stopped answering".to_owned().into(),
            }
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            let goodbye = self.database.client().clone().shutdown().immediate(true);
            let _ =
                runtime.block_on(async { timeout(GOODBYE_TIMEOUT, goodbye.into_future()).await });
            // Nothing can cancel the look-up of a name.
            runtime.shutdown_timeout(GOODBYE_TIMEOUT);
        }
    }
}

fn password_of(database: &Database) -> Result<String, Failure> {
    let given = database.password.as_ref().map(|it| it.reveal().to_owned());
    let password = given.or_else(|| std::env::var(PASSWORD_VARIABLE).ok());
    Ok(password.ok_or(format!(
        "its user needs a password, in the address or in {PASSWORD_VARIABLE}"
    ))?)
}

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Self::Other(cause)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(match &*error.kind {
            ErrorKind::Authentication { .. } => return Self::Login,
            ErrorKind::Command(refusal) if refusal.code == UNAUTHORIZED => {
                "the server wants a user who may read that database".to_owned()
            }
            ErrorKind::Command(refusal) => {
                format!("the server says: {}", excerpt(&refusal.message, 300))
            }
            // The message describes the whole topology, and the cause is somewhere in that.
            ErrorKind::ServerSelection { message, .. }
            | ErrorKind::ConnectionPoolCleared { message, .. } => {
                let cause = message
                    .split_once("Kind: ")
                    .and_then(|(_, it)| it.split_once(", labels"));
                match cause {
                    Some((cause, _)) => format!(
                        "the server does not answer: {}",
                        cause.trim_start_matches("I/O error: ")
                    ),
                    None => "the server does not answer".to_owned(),
                }
            }
            ErrorKind::Io(cause) => format!("the connection to the server was lost: {cause}"),
            ErrorKind::InvalidArgument { message, .. } => excerpt(message, 300),
            other => excerpt(&other.to_string(), 300),
        })
    }
}
