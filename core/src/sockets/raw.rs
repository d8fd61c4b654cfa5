//! The only `unsafe` in this crate: calls for which no crate has a safe form.

#![expect(unsafe_code, reason = "each wrapper says why it is sound")]

use std::ffi::{CString, c_int};
use std::io;
#[cfg(target_os = "linux")]
use std::time::Duration;

fn check(result: c_int) -> zmq::Result<()> {
    match result {
        // SAFETY: it only reads this thread's error number.
        -1 => Err(zmq::Error::from_raw(unsafe { zmq_sys::zmq_errno() })),
        _ => Ok(()),
    }
}

/// Why the last call on this thread failed, including the causes that `zmq::Error` cannot hold.
pub(crate) fn exact_error(error: zmq::Error) -> String {
    match zmq_sys::zmq_errno_exact() {
        number if cfg!(unix) && error == zmq::Error::EINVAL => {
            io::Error::from_raw_os_error(number).to_string()
        }
        _ => error.to_string(),
    }
}

/// Sets an integer option, by its number in `zmq.h`.
pub(crate) fn set_option(socket: &mut zmq::Socket, option: u32, value: i32) -> zmq::Result<()> {
    let pointer = (&raw const value).cast();
    // SAFETY: the socket is open, and libzmq copies the integer during the call.
    check(unsafe {
        zmq_sys::zmq_setsockopt(
            socket.as_mut_ptr(),
            option as c_int,
            pointer,
            size_of::<i32>(),
        )
    })
}

pub(super) fn end_monitor(socket: &mut zmq::Socket) {
    // SAFETY: the socket is open, and a null address is how libzmq is told to stop.
    unsafe { zmq_sys::zmq_socket_monitor(socket.as_mut_ptr(), std::ptr::null(), 0) };
}

/// The public key, in Z85, that belongs to a secret one.
pub(crate) fn public_key(secret: &[u8; 40]) -> Option<[u8; 40]> {
    let secret = CString::new(secret).ok()?;
    let mut public: [u8; 41] = [0; 41];
    // SAFETY: libzmq reads 40 characters and writes 40, each with a terminator.
    check(unsafe { zmq_sys::zmq_curve_public(public.as_mut_ptr().cast(), secret.as_ptr()) })
        .ok()?;
    public.first_chunk().copied()
}

/// Sends one frame without waiting, and leaves it empty. Unlike `Socket::send` it survives a
/// signal, after which that would have dropped the frame.
pub(crate) fn send(
    socket: &mut zmq::Socket,
    frame: &mut zmq::Message,
    more: bool,
) -> zmq::Result<()> {
    let flags = zmq::DONTWAIT | if more { zmq::SNDMORE } else { 0 };
    loop {
        // SAFETY: the socket is open, and libzmq leaves the frame initialised whatever happens.
        match check(unsafe { zmq_sys::zmq_msg_send(raw_frame(frame), socket.as_mut_ptr(), flags) })
        {
            Err(zmq::Error::EINTR) => {}
            result => return result,
        }
    }
}

/// A `zmq::Message` is one `zmq_msg_t`, to which its crate gives no pointer.
fn raw_frame(frame: &mut zmq::Message) -> *mut zmq_sys::zmq_msg_t {
    const { assert!(size_of::<zmq::Message>() == size_of::<zmq_sys::zmq_msg_t>()) };
    std::ptr::from_mut(frame).cast()
}

/// The user that this process runs as.
#[cfg(unix)]
pub(crate) fn user_id() -> u32 {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}

/// The process at the other end of an ipc connection.
#[cfg(target_os = "linux")]
pub(crate) fn peer_process(socket: &socket2::Socket) -> Option<u32> {
    use std::os::fd::AsRawFd as _;
    let mut peer = libc::ucred {
        pid: 0,
        uid: 0,
        gid: 0,
    };
    let mut length = size_of::<libc::ucred>() as libc::socklen_t;
    // SAFETY: the socket is open, and `length` is the size of what the pointer leads to.
    let failed = unsafe {
        libc::getsockopt(
            socket.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            (&raw mut peer).cast(),
            &raw mut length,
        )
    };
    // A process of another container has the id 0.
    (failed == 0 && peer.pid > 0).then_some(peer.pid as u32)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn peer_process(_socket: &socket2::Socket) -> Option<u32> {
    None
}

/// The memory that Linux holds for what was written to an ipc socket, and not yet read.
#[cfg(target_os = "linux")]
pub(crate) fn unread_bytes(socket: &socket2::Socket) -> usize {
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(socket);
    let mut bytes: c_int = 0;
    // SAFETY: the socket is open, and this request writes one `c_int`.
    unsafe { libc::ioctl(descriptor, libc::TIOCOUTQ, &raw mut bytes) };
    usize::try_from(bytes).unwrap_or(0)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn unread_bytes(_socket: &socket2::Socket) -> usize {
    0
}

/// What Linux knows of a tcp peer's answers. One that only reads nothing still acknowledges.
#[cfg(target_os = "linux")]
pub(crate) struct Answers {
    /// Since anything last came from it.
    pub silence: Duration,
    /// Data or probes have gone to it more than once in that time.
    pub is_overdue: bool,
}

#[cfg(target_os = "linux")]
pub(crate) fn answers(socket: &socket2::Socket) -> Answers {
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(socket);
    let mut length = size_of::<libc::tcp_info>() as libc::socklen_t;
    // SAFETY: all zeros is a valid `tcp_info`, and the system writes at most `length` bytes of it.
    let info = unsafe {
        let mut info: libc::tcp_info = std::mem::zeroed();
        libc::getsockopt(
            descriptor,
            libc::IPPROTO_TCP,
            libc::TCP_INFO,
            (&raw mut info).cast(),
            &raw mut length,
        );
        info
    };
    let silence = info.tcpi_last_ack_recv.min(info.tcpi_last_data_recv);
    Answers {
        silence: Duration::from_millis(silence.into()),
        is_overdue: info.tcpi_retransmits > 1 || info.tcpi_probes > 1,
    }
}

/// Windows would otherwise close a connection whose data stays unacknowledged for about 20 s.
#[cfg(windows)]
pub(crate) fn retransmit_without_limit(socket: &socket2::Socket) {
    use std::os::windows::io::AsRawSocket as _;

    use windows_sys::Win32::Networking::WinSock::{IPPROTO_TCP, TCP_MAXRT, setsockopt};
    let never: c_int = -1;
    // SAFETY: the socket is open, and the system copies the integer during the call.
    unsafe {
        setsockopt(
            socket.as_raw_socket() as usize,
            IPPROTO_TCP,
            TCP_MAXRT,
            (&raw const never).cast(),
            size_of::<c_int>() as c_int,
        )
    };
}
