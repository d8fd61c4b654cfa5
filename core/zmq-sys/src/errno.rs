//! Error numbers: the system's, libzmq's stand-ins for systems that lack one, and its own.

use std::ffi::c_int;

pub use libc::{
    EACCES, EADDRINUSE, EADDRNOTAVAIL, EAGAIN, EBUSY, ECONNREFUSED, EFAULT, EHOSTUNREACH,
    EINPROGRESS, EINTR, EINVAL, EMFILE, EMSGSIZE, ENAMETOOLONG, ENETDOWN, ENOBUFS, ENODEV, ENOENT,
    ENOMEM, ENOTCONN, ENOTSOCK, ENOTSUP, EPROTO, EPROTONOSUPPORT,
};

/// `ZMQ_HAUSNUMERO` in `zmq.h`.
const BASE: c_int = 156_384_712;

pub const ENOTSUP_ALT: c_int = BASE + 1;
pub const EPROTONOSUPPORT_ALT: c_int = BASE + 2;
pub const ENOBUFS_ALT: c_int = BASE + 3;
pub const ENETDOWN_ALT: c_int = BASE + 4;
pub const EADDRINUSE_ALT: c_int = BASE + 5;
pub const EADDRNOTAVAIL_ALT: c_int = BASE + 6;
pub const ECONNREFUSED_ALT: c_int = BASE + 7;
pub const EINPROGRESS_ALT: c_int = BASE + 8;
pub const ENOTSOCK_ALT: c_int = BASE + 9;
pub const EMSGSIZE_ALT: c_int = BASE + 10;

pub const EFSM: c_int = BASE + 51;
pub const ENOCOMPATPROTO: c_int = BASE + 52;
pub const ETERM: c_int = BASE + 53;
pub const EMTHREAD: c_int = BASE + 54;

/// The numbers that `zmq::Error` has a variant for, the commonest first.
#[rustfmt::skip]
pub(crate) const KNOWN: &[c_int] = &[
    EAGAIN, EINTR, EACCES, EADDRINUSE, EADDRNOTAVAIL, EBUSY, ECONNREFUSED, EFAULT, EHOSTUNREACH,
    EINPROGRESS, EINVAL, EMFILE, EMSGSIZE, ENAMETOOLONG, ENETDOWN, ENOBUFS, ENODEV, ENOENT, ENOMEM,
    ENOTCONN, ENOTSOCK, ENOTSUP, EPROTO, EPROTONOSUPPORT,
    ENOTSUP_ALT, EPROTONOSUPPORT_ALT, ENOBUFS_ALT, ENETDOWN_ALT, EADDRINUSE_ALT, EADDRNOTAVAIL_ALT,
    ECONNREFUSED_ALT, EINPROGRESS_ALT, ENOTSOCK_ALT, EMSGSIZE_ALT,
    EFSM, ENOCOMPATPROTO, ETERM, EMTHREAD,
];
