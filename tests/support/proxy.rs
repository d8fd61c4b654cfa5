//! libzmq's steerable proxy, which is what MADS's own broker runs.

use std::thread::JoinHandle;

/// It runs until it is dropped.
pub struct Proxy {
    control: zmq::Socket,
    thread: Option<JoinHandle<()>>,
}

impl Proxy {
    /// On a frontend and a backend port. With a secret key it encrypts.
    pub fn start(ports: [u16; 2], secret_key: Option<&[u8]>) -> Self {
        let context = zmq::Context::new();
        let [mut frontend, mut backend] = [(zmq::XSUB, 0), (zmq::XPUB, 1)].map(|(kind, port)| {
            let socket = context.socket(kind).unwrap();
            socket.set_linger(0).unwrap();
            socket.set_sndhwm(0).unwrap();
            socket.set_rcvhwm(0).unwrap();
            if let Some(key) = secret_key {
                socket.set_curve_server(true).unwrap();
                socket.set_curve_secretkey(key).unwrap();
            }
            socket
                .bind(&format!("tcp://127.0.0.1:{}", ports[port]))
                .unwrap();
            socket
        });
        let [control, mut controlled] = [(); 2].map(|()| context.socket(zmq::PAIR).unwrap());
        controlled.bind("inproc://control").unwrap();
        control.connect("inproc://control").unwrap();
        let thread = std::thread::Builder::new()
            .name("proxy".into())
            .spawn(move || {
                zmq::proxy_steerable(&mut frontend, &mut backend, &mut controlled).unwrap();
            });
        Self {
            control,
            thread: Some(thread.unwrap()),
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.control.send("TERMINATE", 0).unwrap();
        self.thread.take().unwrap().join().unwrap();
    }
}
