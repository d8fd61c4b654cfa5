//! Changes to libzmq 4.3.5, where it could abort the broker, lose messages or copy too much.
//!
//! The changed files stay under libzmq's licence, MPL-2.0, and so does each replacement here.

use std::error::Error;
use std::fs;
use std::path::Path;

/// A file, a text that it has once, and what replaces that. `$` stands for the text itself.
type Mend = (&'static str, &'static str, &'static str);

const MENDS: &[Mend] = &[
    // A heartbeat falls due on a connection that broke while its pipe was full.
    (
        "stream_engine_base.cpp",
        "out_event ()\n{\n    zmq_assert (!_io_error);",
        "out_event ()\n{\n    if (_io_error)\n        return;",
    ),
    // What such a peer sent before it went is still in the system's buffer, so read on.
    (
        "stream_engine_base.cpp",
        "else if (_io_error) {",
        "else if (_io_error && rc == -1) {",
    ),
    (
        "stream_engine_base.cpp",
        "        _input_stopped = false;\n",
        "$        if (_io_error)\n            _handle = add_fd (_s);\n        _io_error = false;\n",
    ),
    // A peer's answer to a heartbeat cannot come while nothing is read from it.
    (
        "stream_engine_base.cpp",
        "id_ == heartbeat_ttl_timer_id) {\n        _has_ttl_timer = false;\n",
        "$        if (!_input_stopped)\n",
    ),
    (
        "stream_engine_base.cpp",
        "id_ == heartbeat_timeout_timer_id) {\n        _has_timeout_timer = false;\n",
        "$        if (!_input_stopped)\n",
    ),
    // Windows answers so once the broker has shut down a connection.
    (
        "tcp.cpp",
        "last_error == WSAETIMEDOUT || last_error == WSAECONNRESET))",
        "last_error == WSAESHUTDOWN || $",
    ),
    (
        "tcp.cpp",
        "last_error == WSAENOTCONN ||",
        "last_error == WSAESHUTDOWN || $",
    ),
    // Running out of descriptors or memory is no reason to abort, nor to try again at once.
    (
        "ipc_listener.cpp",
        "|| errno == ENFILE);",
        "|| errno == EMFILE || errno == ENOBUFS || errno == ENOMEM $",
    ),
    ("ipc_listener.cpp", ACCEPT_HAS_FAILED, REST_AFTER_FAILURE),
    ("tcp_listener.cpp", ACCEPT_HAS_FAILED, REST_AFTER_FAILURE),
    // A connection whose options the system refuses would stay open for ever, unanswered.
    (
        "tcp_listener.cpp",
        "    if (rc != 0) {\n        _socket->event_accept_failed (\n          \
         make_unconnected_bind_endpoint_pair (_endpoint), zmq_errno ());\n        return;\n    }",
        "    LIBZMQ_UNUSED (rc);",
    ),
    // With several I/O threads, a connection's frames and its end could overtake the news of it.
    (
        "stream_listener_base.cpp",
        "    send_attach (session, engine, false);\n\n    _socket->event_accepted (endpoint_pair, fd_);",
        "    _socket->event_accepted (endpoint_pair, fd_);\n    send_attach (session, engine, false);",
    ),
    // With our large batches, much of a large frame would be copied through them. So a read that
    // follows one is short, and so is the write in which one begins.
    (
        "decoder.hpp",
        "        if (_to_read >= _allocator.size ()) {\n",
        "        const bool was_large = _is_large;\n        _is_large = _to_read >= 32768;\n        \
         if (_is_large || _to_read >= _allocator.size ()) {\n",
    ),
    (
        "decoder.hpp",
        "*size_ = _allocator.size ();",
        "*size_ = std::min<size_t> (_allocator.size (), was_large ? 8192 : SIZE_MAX);",
    ),
    (
        "decoder.hpp",
        "    std::size_t _to_read;\n",
        "$    bool _is_large = false;\n",
    ),
    (
        "stream_engine_base.cpp",
        "            const size_t n =\n              \
         _encoder->encode (&bufptr, _options.out_batch_size - _outsize);\n",
        "            const size_t room = _options.out_batch_size - _outsize;
            const bool is_large = _tx_msg.size () >= 2u * _options.out_batch_size;
            const size_t n =
              _encoder->encode (&bufptr, is_large ? std::min<size_t> (room, 8192) : room);\n",
    ),
    (
        "stream_engine_base.cpp",
        "            _outsize += n;\n",
        "$            if (is_large)\n                break;\n",
    ),
    // Reading the clock for each frame, to see if commands are due, is a tenth of sending it.
    (
        "socket_base.cpp",
        "int rc = process_commands (0, true);\n    if (unlikely (rc != 0)) {\n        return -1;\n    }\n\n    //  Clear",
        "int rc = _sndmore ? 0 : process_commands (0, true);\n    if (unlikely (rc != 0))\n        \
         return -1;\n    _sndmore = (flags_ & ZMQ_SNDMORE) && options.type == ZMQ_XPUB;\n\n    //  Clear",
    ),
    (
        "socket_base.hpp",
        "    bool _rcvmore;\n",
        "$    bool _sndmore = false;\n",
    ),
    // Their assertions make these look too large to inline.
    (
        "msg.hpp",
        "    size_t size () const;",
        "    __attribute__ ((always_inline)) inline\n$",
    ),
    (
        "msg.hpp",
        "    void *data ();",
        "    __attribute__ ((always_inline)) inline\n$",
    ),
    (
        "err.hpp",
        "#else\nvoid zmq_abort (const char *errmsg_);\n#endif\nvoid print",
        "#else\n__attribute__ ((cold, noreturn)) void zmq_abort (const char *errmsg_);\n#endif\nvoid print",
    ),
];

const ACCEPT_HAS_FAILED: &str = "    if (fd == retired_fd) {\n";
const REST_AFTER_FAILURE: &str = "$#ifndef ZMQ_HAVE_WINDOWS
        const int cause = errno == ENFILE ? EMFILE : errno;
        if (cause == EMFILE || cause == ENOBUFS || cause == ENOMEM) {
            usleep (1000);
            errno = cause;
        }
#endif
";

pub fn apply(folder: &Path) -> Result<(), Box<dyn Error>> {
    for (name, old, new) in MENDS {
        let text: String = fs::read_to_string(folder.join(name))?;
        if text.matches(old).count() != 1 {
            return Err(format!("libzmq's {name} must have this text once: {old:?}").into());
        }
        fs::write(folder.join(name), text.replace(old, &new.replace('$', old)))?;
    }
    Ok(())
}
