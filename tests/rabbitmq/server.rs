//! A private RabbitMQ, with a plain and a TLS port for AMQP and for its management API.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use mads_core::settings::free_ports;

const PROGRAM: &str = "/usr/lib/rabbitmq/bin/rabbitmq-server";
/// The server ends when its standard input does, so it never outlives the tests. A line there
/// stops it in good order, and keeps its files.
const SCRIPT: &str = r#"
epmd -address 127.0.0.1 & mapper=$!
"$1" </dev/null >out 2>&1 & server=$!
if read -r _; then kill $server; wait $server; kill $mapper; wait; else rm -rf "$PWD"; kill -9 0; fi
"#;
const CERTIFICATES: &str = r#"
key="-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
openssl req -x509 $key -subj /CN=authority -keyout ca.key -out ca.pem
openssl req -x509 $key -subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
  -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1
"#;

/// For the tests that leave it running.
pub static SHARED: LazyLock<Server> = LazyLock::new(Server::start);

pub struct Server {
    pub port: u16,
    pub tls_port: u16,
    pub api_ports: [u16; 2],
    erlang_ports: [u16; 2],
    process: Option<Child>,
    folder: tempfile::TempDir,
}

impl Server {
    pub fn start() -> Self {
        Self::start_with("")
    }

    /// `further` has more lines for its settings.
    pub fn start_with(further: &str) -> Self {
        assert!(
            Path::new(PROGRAM).exists(),
            "these tests need Debian's rabbitmq-server, which scripts/test installs"
        );
        let [port, tls_port, api] = free_ports().unwrap();
        let [mapper, node, tls_api] = free_ports().unwrap();
        let folder = tempfile::tempdir().unwrap();
        let made = Command::new("sh")
            .args(["-ec", CERTIFICATES])
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(made.status.success(), "{made:?}");
        let here = folder.path().display();
        let settings = format!(
            "listeners.tcp.1 = 127.0.0.1:{port}\nlisteners.ssl.1 = 127.0.0.1:{tls_port}\n\
             ssl_options.certfile = {here}/server.pem\nssl_options.keyfile = {here}/server.key\n\
             distribution.listener.interface = 127.0.0.1\ndefault_user = lab\ndefault_pass = s3cret\n\
             max_message_size = 1000000\n\
             management.tcp.ip = 127.0.0.1\nmanagement.tcp.port = {api}\n\
             management.ssl.ip = 127.0.0.1\nmanagement.ssl.port = {tls_api}\n\
             management.ssl.certfile = {here}/server.pem\nmanagement.ssl.keyfile = {here}/server.key\n\
             {further}"
        );
        fs::write(folder.path().join("rabbitmq.conf"), settings).unwrap();
        fs::write(folder.path().join("plugins"), "[rabbitmq_management].\n").unwrap();
        let mut server = Self {
            port,
            tls_port,
            api_ports: [api, tls_api],
            erlang_ports: [mapper, node],
            process: None,
            folder,
        };
        server.resume();
        server
    }

    pub fn authority(&self) -> PathBuf {
        self.folder.path().join("ca.pem")
    }

    pub fn uri(&self) -> String {
        format!("amqp://lab:s3cret@127.0.0.1:{}/%2f", self.port)
    }

    /// The address of a virtual host, which is made if need be. A window that follows a platform
    /// joins any run that it finds there, so each such test has its own.
    pub fn vhost(&self, name: &str) -> String {
        self.manage("PUT", &format!("vhosts/{name}"), serde_json::json!({}));
        let all = serde_json::json!({"configure": ".*", "write": ".*", "read": ".*"});
        self.manage("PUT", &format!("permissions/{name}/lab"), all);
        self.uri().replace("%2f", name)
    }

    pub fn api(&self) -> String {
        format!("http://127.0.0.1:{}", self.api_ports[0])
    }

    /// The option of an address that names its API.
    pub fn management(&self) -> String {
        format!("&management={}", self.api())
    }

    pub fn manage(&self, method: &str, path: &str, body: serde_json::Value) -> String {
        let url = format!("{}/api/{path}", self.api().replace("//", "//lab:s3cret@"));
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(url)
            .header("Content-Type", "application/json");
        let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
        let mut answer = agent.run(request.body(body.to_string()).unwrap()).unwrap();
        answer.body_mut().read_to_string().unwrap()
    }

    pub fn read(&self, path: &str) -> serde_json::Value {
        serde_json::from_str(&self.manage("GET", path, serde_json::Value::Null)).unwrap()
    }

    pub fn stop(&mut self) {
        use std::io::Write as _;
        let mut process = self.process.take().unwrap();
        writeln!(process.stdin.as_ref().unwrap()).unwrap();
        process.wait().unwrap();
    }

    pub fn resume(&mut self) {
        use std::os::unix::process::CommandExt as _;
        let folder = self.folder.path();
        let [mapper, node] = self.erlang_ports;
        let files = [
            ("CONFIG_FILE", "rabbitmq.conf"),
            ("MNESIA_BASE", "data"),
            ("LOG_BASE", "log"),
            ("ENABLED_PLUGINS_FILE", "plugins"),
        ];
        File::create(folder.join("out")).unwrap();
        let mut command = Command::new("sh");
        command
            .args(["-c", SCRIPT, "sh", PROGRAM])
            .current_dir(folder)
            .process_group(0);
        command.envs(files.map(|(name, file)| (format!("RABBITMQ_{name}"), folder.join(file))));
        command
            .env("HOME", folder)
            .env("RABBITMQ_NODENAME", "test@localhost");
        command
            .env("ERL_EPMD_PORT", mapper.to_string())
            .env("ERL_EPMD_ADDRESS", "127.0.0.1")
            .env("RABBITMQ_DIST_PORT", node.to_string());
        self.process = Some(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        let start = Instant::now();
        let output = || fs::read_to_string(folder.join("out")).unwrap();
        while !output().contains("completed with") {
            assert!(
                start.elapsed() < Duration::from_secs(180),
                "RabbitMQ did not start:\n{}",
                output()
            );
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its standard input first.
        let _ = self.process.take().map(|mut process| process.wait());
    }
}
