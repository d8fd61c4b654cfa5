//! The only `unsafe` in this crate: calls for which no crate has a safe form.

#![expect(unsafe_code, reason = "each wrapper says why it is sound")]

use std::ffi::{CString, c_int, c_void};
use std::io;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use zmq_sys::RawFd;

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
    let pointer: *const c_void = (&raw const value).cast();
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

/// Starts the kind of monitor whose events name both ends of a connection, or stops it.
pub(super) fn monitor(
    socket: &mut zmq::Socket,
    endpoint: Option<&str>,
    events: u32,
) -> zmq::Result<()> {
    let endpoint = (endpoint.map(CString::new).transpose()).map_err(|_| zmq::Error::EINVAL)?;
    let pointer = (endpoint.as_ref()).map_or(std::ptr::null(), |text| text.as_ptr());
    let kind: c_int = zmq_sys::ZMQ_PAIR as c_int;
    // SAFETY: the socket is open, and the address is null or outlives the call.
    check(unsafe {
        zmq_sys::zmq_socket_monitor_versioned(socket.as_mut_ptr(), pointer, events.into(), 2, kind)
    })
}

/// The public key, in Z85, that belongs to a secret one.
pub(crate) fn public_key(secret: &[u8; 40]) -> Option<[u8; 40]> {
    let secret: CString = CString::new(secret).ok()?;
    let mut public: [u8; 41] = [0; 41];
    // SAFETY: libzmq reads 40 characters and writes 40, each with a terminator.
    check(unsafe { zmq_sys::zmq_curve_public(public.as_mut_ptr().cast(), secret.as_ptr()) })
        .ok()?;
    public.first_chunk().copied()
}

/// Sends one frame without waiting. Unlike `Socket::send` it survives a signal, after which that
/// would have dropped the frame.
pub(crate) fn send(
    socket: &mut zmq::Socket,
    mut frame: zmq::Message,
    more: bool,
) -> zmq::Result<()> {
    const { assert!(size_of::<zmq::Message>() == size_of::<zmq_sys::zmq_msg_t>()) };
    // SAFETY: a `zmq::Message` is one initialised `zmq_msg_t`, and libzmq leaves it initialised.
    unsafe { send_raw(socket, (&raw mut frame).cast(), more) }
}

unsafe fn send_raw(
    socket: &mut zmq::Socket,
    frame: *mut zmq_sys::zmq_msg_t,
    more: bool,
) -> zmq::Result<()> {
    let flags: c_int = zmq::DONTWAIT | if more { zmq::SNDMORE } else { 0 };
    loop {
        // SAFETY: the socket is open, and the caller vouches for the frame.
        match check(unsafe { zmq_sys::zmq_msg_send(frame, socket.as_mut_ptr(), flags) }) {
            Err(zmq::Error::EINTR) => {}
            result => return result,
        }
    }
}

/// Sends the last frame of a message, and keeps `weight` added to `total` for as long as any
/// peer's queue holds that frame.
pub(crate) fn send_counted(
    socket: &mut zmq::Socket,
    frame: zmq::Message,
    weight: usize,
    total: Arc<AtomicUsize>,
) -> zmq::Result<()> {
    struct Receipt(zmq::Message, usize, Arc<AtomicUsize>);

    unsafe extern "C" fn release(_data: *mut c_void, receipt: *mut c_void) {
        // SAFETY: this is the box that was leaked below, and libzmq calls this once.
        let receipt: Box<Receipt> = unsafe { Box::from_raw(receipt.cast()) };
        receipt.2.fetch_sub(receipt.1, Ordering::Relaxed);
    }

    total.fetch_add(weight, Ordering::Relaxed);
    let receipt: *mut Receipt = Box::into_raw(Box::new(Receipt(frame, weight, total)));
    let mut wrapper = zmq_sys::zmq_msg_t::default();
    // SAFETY: the bytes belong to the boxed frame, which neither moves nor is freed before
    // `release`. Closing the wrapper calls that if it was not sent, and does nothing if it was.
    unsafe {
        let bytes: &mut [u8] = &mut (*receipt).0;
        let (data, size): (*mut c_void, usize) = (bytes.as_mut_ptr().cast(), bytes.len());
        check(zmq_sys::zmq_msg_init_data(
            &mut wrapper,
            data,
            size,
            Some(release),
            receipt.cast(),
        ))?;
        let sent = send_raw(socket, &mut wrapper, false);
        zmq_sys::zmq_msg_close(&mut wrapper);
        sent
    }
}

/// A handle of our own on a connection whose descriptor libzmq owns.
///
/// libzmq may have closed that number, and the system may have reused it. The caller must learn
/// from the monitor that it has not, after this call and before using the handle.
pub(crate) fn duplicate(descriptor: RawFd) -> io::Result<socket2::Socket> {
    // SAFETY: the borrowed number is never closed, read or written, only duplicated, which fails
    // harmlessly if it is no longer open.
    let borrowed: ManuallyDrop<socket2::Socket> = ManuallyDrop::new(unsafe {
        #[cfg(unix)]
        let socket = std::os::fd::FromRawFd::from_raw_fd(descriptor);
        #[cfg(windows)]
        let socket = std::os::windows::io::FromRawSocket::from_raw_socket(descriptor);
        socket
    });
    borrowed.try_clone()
}

/// The user that this process runs as.
#[cfg(unix)]
pub(crate) fn user_id() -> u32 {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}
