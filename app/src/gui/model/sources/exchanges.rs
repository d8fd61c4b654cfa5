//! The list of a server's exchanges.

/// The topic exchanges of a server, as the user has asked for them.
pub struct ExchangeList {
    /// Which server, and with which login.
    pub account: String,
    /// There are none until the answer has come.
    pub names: Option<Result<Vec<String>, String>>,
}
