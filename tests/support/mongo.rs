//! A real MongoDB server on loopback, filled as MADS's logger and SimCES's LogWriter fill theirs.

use std::io::Write as _;
use std::net::TcpStream;
use std::process::{Command, Stdio};

use mads_core::settings::free_ports;
use mongodb::bson::{Bson, DateTime, Document, doc, serialize_to_document};
use mongodb::sync::{Client, Database};

use super::programs::Running;
use super::simulation::Said;
use super::until;

/// In milliseconds since 1970.
pub const START: i64 = 1_750_000_000_000;

pub struct Mongod {
    pub port: u16,
    client: Client,
    pub server: Running,
    _folder: tempfile::TempDir,
}

impl Mongod {
    /// There is none, and a note says so, unless `mongod` is on the PATH or `MONGOD` names it.
    pub fn start() -> Option<Self> {
        Self::start_with(&[])
    }

    /// It lets in only `reader`, who may read the database `lab` but is defined in `admin`.
    pub fn start_with_login(password: &str, fill: impl FnOnce(&Self)) -> Option<Self> {
        let mut mongod = Self::start_with(&["--auth"])?;
        let create = |client: &Client, user: &str, role: &str, database: &str| {
            let roles = [doc! { "role": role, "db": database }];
            let command = doc! { "createUser": user, "pwd": password, "roles": Vec::from(roles) };
            client.database("admin").run_command(command).run().unwrap();
        };
        create(&mongod.client, "root", "root", "admin");
        let root = format!("mongodb://root:{password}@127.0.0.1:{}", mongod.port);
        mongod.client = Client::with_uri_str(root).unwrap();
        create(&mongod.client, "reader", "read", "lab");
        fill(&mongod);
        Some(mongod)
    }

    fn start_with(flags: &[&str]) -> Option<Self> {
        let named = std::env::var_os("MONGOD");
        if named.is_none() && Command::new("mongod").arg("--version").output().is_err() {
            // Unlike `eprintln`, this is not captured.
            let _ = writeln!(std::io::stderr(), "Not tested: there is no mongod.");
            return None;
        }
        let folder = tempfile::tempdir().unwrap();
        let [port, ..] = free_ports().unwrap();
        let mut command = Command::new(named.unwrap_or("mongod".into()));
        command
            .args(["--bind_ip", "127.0.0.1", "--port", &port.to_string()])
            .args(["--wiredTigerCacheSizeGB", "0.25", "--dbpath"])
            .arg(folder.path())
            .args(cfg!(unix).then_some("--nounixsocket"))
            .args(flags);
        let server = Running::spawn(command.stdout(Stdio::null()));
        until("mongod", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Some(Self {
            port,
            client: Client::with_uri_str(format!("mongodb://127.0.0.1:{port}")).unwrap(),
            server,
            _folder: folder,
        })
    }

    pub fn address(&self) -> String {
        format!("mongodb://127.0.0.1:{}/lab", self.port)
    }

    pub fn lab(&self) -> Database {
        self.client.database("lab")
    }

    pub fn insert(&self, collection: &str, documents: impl IntoIterator<Item = Document>) {
        let collection = self.lab().collection::<Document>(collection);
        collection.insert_many(documents).run().unwrap();
    }

    /// A message each 100 ms.
    pub fn store_run(&self, id: &str, name: &str, messages: impl IntoIterator<Item = Said>) {
        let stored = messages.into_iter().zip(0..).map(|((topic, json), place)| {
            let payload: serde_json::Value = serde_json::from_str(&json).unwrap();
            let mut document = serialize_to_document(&payload).unwrap();
            for key in ["StartTime", "EndTime"] {
                if let Ok(text) = document.get_str(key) {
                    let time: jiff::Timestamp = text.parse().unwrap();
                    document.insert(key, DateTime::from_millis(time.as_millisecond()));
                }
            }
            document.insert("Timestamp", at(100 * place));
            document.insert("Topic", topic);
            document
        });
        self.insert(&format!("simulation_{id}"), stored);
        let entry = doc! { "SimulationId": id, "Name": name, "StartTime": at(0), "Epochs": 2 };
        self.insert("simulations", [entry]);
    }
}

/// That many milliseconds after [`START`].
pub fn at(millis: i64) -> Bson {
    DateTime::from_millis(START + millis).into()
}

/// What the logger stores of a message that arrives then.
pub fn logged(millis: i64, message: Document) -> Document {
    doc! { "timestamp": at(millis), "message": message }
}
