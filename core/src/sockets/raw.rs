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

/// Starts the kind of monitor whose events name both ends of a connection, or stops it.
pub(super) fn monitor(
    socket: &mut zmq::Socket,
    endpoint: Option<&str>,
    events: u32,
) -> zmq::Result<()> {
    let endpoint = endpoint
        .map(CString::new)
        .transpose()
        .map_err(|_| zmq::Error::EINVAL)?;
    let pointer = endpoint
        .as_ref()
        .map_or(std::ptr::null(), |text| text.as_ptr());
    let kind = zmq_sys::ZMQ_PAIR as c_int;
    // SAFETY: the socket is open, and the address is null or outlives the call.
    check(unsafe {
        zmq_sys::zmq_socket_monitor_versioned(socket.as_mut_ptr(), pointer, events.into(), 2, kind)
    })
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

/// Sends the last frame of a message, and keeps `weight` added to `total` for as long as any
/// peer's queue holds that frame.
pub(crate) fn send_counted(
    socket: &mut zmq::Socket,
    frame: zmq::Message,
    weight: usize,
    total: Arc<AtomicUsize>,
) -> zmq::Result<()> {
    struct Receipt(zmq::Message, usize, Arc<AtomicUsize>);

    impl AsRef<[u8]> for Receipt {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }

    impl Drop for Receipt {
        fn drop(&mut self) {
            self.2.fetch_sub(self.1, Ordering::Relaxed);
        }
    }

    total.fetch_add(weight, Ordering::Relaxed);
    send(socket, &mut borrowing(Receipt(frame, weight, total)), false)
}

/// A frame of the bytes of `owner`, which is dropped when the last queue has let go of the frame.
pub(crate) fn borrowing<T: AsRef<[u8]> + Send + 'static>(owner: T) -> zmq::Message {
    unsafe extern "C" fn release<T>(_data: *mut c_void, owner: *mut c_void) {
        // SAFETY: this is the box that was leaked below, and libzmq calls this once.
        drop(unsafe { Box::from_raw(owner.cast::<T>()) });
    }

    let owner = Box::into_raw(Box::new(owner));
    let mut frame = zmq::Message::new();
    // SAFETY: the boxed owner neither moves nor is freed before `release`, and libzmq only reads
    // what it sends. An empty frame holds nothing, so initialising it again leaks nothing.
    let result = unsafe {
        let bytes = (*owner).as_ref();
        zmq_sys::zmq_msg_init_data(
            raw_frame(&mut frame),
            bytes.as_ptr().cast_mut().cast(),
            bytes.len(),
            Some(release::<T>),
            owner.cast(),
        )
    };
    if result != 0 {
        // It fails only for lack of memory, and leaves a frame that must not be closed.
        std::alloc::handle_alloc_error(std::alloc::Layout::new::<zmq_sys::zmq_msg_t>());
    }
    frame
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
