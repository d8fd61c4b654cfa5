//! A web server on loopback that takes posts, or refuses them.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use mads_core::Worker;

/// The part of the address that must never be shown.
pub const SECRET: &str = "t0ken";

pub struct WebhookServer {
    address: SocketAddr,
    shared: Arc<Mutex<Shared>>,
    _worker: Worker,
}

#[derive(Default)]
struct Shared {
    is_down: bool,
    is_ending: bool,
    taken: Vec<serde_json::Value>,
}

impl WebhookServer {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let shared = Arc::<Mutex<Shared>>::default();
        let served = shared.clone();
        let worker = Worker::spawn("webhook", move |_| {
            for client in listener.incoming().flatten() {
                if served.lock().unwrap().is_ending {
                    return;
                }
                // A client may leave at any moment.
                let _ = answer(&client, &served);
            }
        });
        Self {
            address,
            shared,
            _worker: worker.unwrap(),
        }
    }

    pub fn url(&self) -> String {
        format!("http://{}/{SECRET}", self.address)
    }

    /// While it is down, it answers 503.
    pub fn set_down(&self, is_down: bool) {
        self.shared.lock().unwrap().is_down = is_down;
    }

    /// The texts of the posts with that code which it has taken.
    pub fn texts(&self, code: &str) -> Vec<String> {
        let shared = self.shared.lock().unwrap();
        let posts = shared.taken.iter().filter(|it| it["code"] == code);
        posts
            .map(|it| it["text"].as_str().unwrap().to_owned())
            .collect()
    }

    pub fn count(&self) -> usize {
        self.shared.lock().unwrap().taken.len()
    }
}

impl Drop for WebhookServer {
    fn drop(&mut self) {
        self.shared.lock().unwrap().is_ending = true;
        let _ = TcpStream::connect(self.address);
    }
}

fn answer(mut client: &TcpStream, shared: &Mutex<Shared>) -> std::io::Result<()> {
    let mut request = BufReader::new(client);
    let mut length = 0;
    for line in request.by_ref().lines() {
        let line = line?.to_lowercase();
        if line.is_empty() {
            break;
        } else if let Some(number) = line.strip_prefix("content-length:") {
            length = number.trim().parse().unwrap();
        }
    }
    let post = serde_json::from_reader(request.take(length))?;
    let mut shared = shared.lock().unwrap();
    let status = if shared.is_down {
        "503 Service Unavailable"
    } else {
        shared.taken.push(post);
        "200 OK"
    };
    write!(client, "HTTP/1.1 {status}\r\nContent-Length: 0\r\n\r\n")
}
