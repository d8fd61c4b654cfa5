//! One post to the webhook.

use std::time::Duration;

use crossbeam_channel::select;
use ureq::tls::RootCerts;

use super::Notice;
use crate::signal::Webhook;
use crate::{Cancel, Worker};

const TIMEOUT: Duration = Duration::from_secs(10);
/// Once the program is ending, an answer is waited for only this long.
pub(super) const LAST_WAIT: Duration = Duration::from_secs(2);
const NO_ANSWER: &str = "no answer came in time";

/// The error never has the address in it.
pub(super) fn post(webhook: &Webhook, notice: &Notice, cancel: &Cancel) -> Result<(), String> {
    let body = serde_json::to_vec(notice).map_err(|error| error.to_string())?;
    let webhook = webhook.clone();
    let (answer, answered) = crossbeam_channel::bounded(1);
    // Nothing can cancel a request, so it has a thread that may be let go.
    let request = Worker::spawn("post", move |_| _ = answer.send(send(&webhook, &body)));
    request.map_err(|error| error.to_string())?.detach();
    let outcome = select! {
        recv(answered) -> outcome => outcome.ok(),
        recv(cancel.receiver()) -> _ => answered.recv_timeout(LAST_WAIT).ok(),
    };
    outcome.unwrap_or_else(|| Err(NO_ANSWER.to_owned()))
}

fn send(webhook: &Webhook, body: &[u8]) -> Result<(), String> {
    let agent = crate::http::agent(RootCerts::PlatformVerifier, TIMEOUT);
    let request = agent.post(webhook.url()).content_type("application/json");
    let status = request.send(body).map_err(cause)?.status();
    if status.is_success() {
        Ok(())
    } else if status.is_redirection() {
        Err("the server points to another address, which is not followed".to_owned())
    } else {
        Err(format!("the server answered {status}"))
    }
}

/// The library's own words may quote the address.
fn cause(error: ureq::Error) -> String {
    use std::io::ErrorKind::InvalidData;
    const NO_TLS: &str = "the server's certificate is not trusted, or it does not speak https";
    match error {
        ureq::Error::Timeout(_) => NO_ANSWER.to_owned(),
        ureq::Error::HostNotFound => "the server's name is not known".to_owned(),
        ureq::Error::Tls(_) | ureq::Error::Rustls(_) => NO_TLS.to_owned(),
        ureq::Error::Io(cause) if cause.kind() == InvalidData => NO_TLS.to_owned(),
        ureq::Error::Io(cause) => cause.to_string(),
        ureq::Error::Protocol(_) => "the answer is not HTTP".to_owned(),
        _ => "the server cannot be reached".to_owned(),
    }
}
