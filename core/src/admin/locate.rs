//! Finds the socket on which a broker can be administered.

use super::client::{AdminError, Client, Link};
use crate::broker::edit::envelope::Offer;
use crate::broker::{Status, ipc};
use crate::host;
use crate::settings::{DEFAULT_EDIT_PORT, Endpoint};
use crate::source::{Address, JoinError, Network};

impl Client {
    /// MADS's own broker makes none.
    fn ask_for_offer(&self, at: &Endpoint) -> Result<Option<Offer>, JoinError> {
        let request = [crate::PROTOCOL_VERSION.as_bytes(), b"admin"];
        let reply = self.options.ask(at, &request)?;
        Ok(reply
            .get(1)
            .and_then(|json| serde_json::from_slice(json).ok()))
    }

    /// It prefers a socket file, which needs neither keys nor a password.
    pub(super) fn locate(&mut self) -> Result<Link, AdminError> {
        self.has_answered = false;
        let uri = match &self.address {
            Address::Uri(uri) => uri.clone(),
            Address::Room(room) => self.options.find_room(room)?,
            Address::Publisher(_) => {
                return Err(JoinError::OnlyPublishes(self.address.clone()).into());
            }
        };
        self.uri = Some(uri.clone());
        let numeric = self.options.look_up(&uri)?;
        let is_here = numeric.is_local()
            || host::interfaces()
                .iter()
                .any(|it| numeric.ip() == Some(it.ip.into()));
        let listens_there = |status: &Status| {
            status
                .bound
                .as_ref()
                .is_some_and(|it| it.settings.is_wildcard() || it.settings == numeric)
        };
        if is_here
            && let Some(socket) = uri.port().and_then(|port| ipc::find_own("admin", port))
            && let Some(link) = self.local_link(socket, listens_there)
        {
            return Ok(link);
        }
        let port = match self.ask_for_offer(&numeric) {
            Ok(Some(offer)) => {
                self.served_tag = Some(offer.etag);
                // Through a tunnel, the path is of another computer, and here it may be another
                // broker's.
                let is_same = |status: &Status| status.started_at == offer.started_at;
                if let Some(link) = offer
                    .socket
                    .filter(|it| is_here && ipc::answers(it))
                    .and_then(|socket| self.local_link(socket, is_same))
                {
                    return Ok(link);
                }
                offer.port
            }
            Ok(None) => {
                let port = self.port_of_mads_broker(&uri)?;
                if is_here && let Some(socket) = port.and_then(|port| ipc::find_own("edit", port)) {
                    return Link::open(socket, &self.options, None);
                }
                port
            }
            // An editor's key gives no access to the settings socket.
            Err(JoinError::Denied { .. } | JoinError::NeedsKeys { .. })
                if self.login.editor.is_some() =>
            {
                Some(DEFAULT_EDIT_PORT)
            }
            Err(error) => return Err(error.into()),
        };
        self.has_answered = true;
        let at = Endpoint::tcp(
            numeric.host().unwrap_or("127.0.0.1"),
            port.ok_or(AdminError::NotOffered(uri))?,
        );
        Link::open(
            at,
            &self.options,
            self.login
                .editor
                .as_ref()
                .or(self.options.credentials.as_ref()),
        )
    }

    fn local_link(&mut self, socket: Endpoint, is_meant: impl Fn(&Status) -> bool) -> Option<Link> {
        self.link = Some(Link::open(socket, &self.options, None).ok()?);
        let status = self.status();
        let link = self.link.take()?;
        status.is_ok_and(|it| is_meant(&it)).then_some(link)
    }

    /// MADS's broker does not say where it takes edits, but its settings do.
    fn port_of_mads_broker(&mut self, uri: &Endpoint) -> Result<Option<u16>, JoinError> {
        let settings = Network::join(&uri.clone().into(), &self.options)?
            .settings()
            .clone();
        let address = settings.edit_address("broker").ok().flatten();
        self.served_tag = None;
        self.served = Some(settings);
        Ok(address.and_then(|at| at.port()))
    }
}
