//! What only macOS needs: files from the Finder, a Quit that asks first, and no App Nap.

#![expect(unsafe_code, reason = "AppKit finds methods by their names")]

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui;
use objc2::rc::Retained;
use objc2::runtime::{NSObject, NSObjectProtocol, ProtocolObject};
use objc2::{DefinedClass as _, MainThreadMarker, MainThreadOnly, define_class, msg_send, sel};
use objc2_app_kit::{NSApplication, NSApplicationWillFinishLaunchingNotification};
use objc2_foundation::{
    NSActivityOptions, NSAppleEventDescriptor, NSAppleEventManager, NSNotification,
    NSNotificationCenter, NSProcessInfo, ns_string,
};

const CORE_EVENTS: u32 = u32::from_be_bytes(*b"aevt");
const OPEN_DOCUMENTS: u32 = u32::from_be_bytes(*b"odoc");
const DIRECT_OBJECT: u32 = u32::from_be_bytes(*b"----");

thread_local! {
    /// What the Finder has asked to open. The first can come before there is a window.
    static OPENED: RefCell<Vec<PathBuf>> = const { RefCell::new(Vec::new()) };
}

/// Hands the Finder's files to the window as if they had been dropped on it.
pub fn drop_opened_files(input: &mut egui::RawInput) {
    for path in OPENED.take() {
        input.dropped_files.push(Arc::new(OpenedFile(path)));
    }
}

/// The file whose double-click has started the program. The Finder passes no argument for it.
pub fn take_opened_file() -> Option<PathBuf> {
    OPENED.with_borrow_mut(|opened| (!opened.is_empty()).then(|| opened.remove(0)))
}

#[derive(Debug)]
struct OpenedFile(PathBuf);

impl egui::DroppedFile for OpenedFile {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

/// Receives requests to open files and to quit. winit owns the application's delegate, and passes
/// on neither.
pub struct Requests(Option<&'static Receiver>);

impl Requests {
    /// Call this before the event loop runs. Off the main thread, where no window opens, it is
    /// idle.
    pub fn listen() -> Self {
        Self(MainThreadMarker::new().map(|main_thread| {
            let receiver = Receiver::alloc(main_thread).set_ivars(OnceCell::new());
            // SAFETY: `init` is NSObject's. The receiver is never freed, since AppKit does not
            // retain it, and it has the method that the selector names.
            unsafe {
                let receiver: Retained<Receiver> = msg_send![super(receiver), init];
                let receiver: &'static Receiver = &*Retained::into_raw(receiver);
                NSNotificationCenter::defaultCenter().addObserver_selector_name_object(
                    receiver,
                    sel!(willFinishLaunching:),
                    Some(NSApplicationWillFinishLaunchingNotification),
                    None,
                );
                receiver
            }
        }))
    }

    /// Also takes over the menu's Quit, which would end the program with no question.
    pub fn deliver_to(&self, context: &egui::Context) {
        let Some(receiver) = self.0 else { return };
        receiver.ivars().get_or_init(|| context.clone());
        let quit = NSApplication::sharedApplication(receiver.mtm())
            .mainMenu()
            .and_then(|bar| bar.itemArray().firstObject()?.submenu())
            .and_then(|menu| {
                menu.itemArray()
                    .iter()
                    .find(|item| item.action() == Some(sel!(terminate:)))
            });
        if let Some(quit) = quit {
            // SAFETY: the receiver is never freed, and has this method.
            unsafe {
                quit.setTarget(Some(receiver));
                quit.setAction(Some(sel!(askToQuit:)));
            }
        }
    }
}

define_class!(
    // SAFETY: NSObject asks nothing of a subclass, and each method has its caller's signature.
    #[unsafe(super(NSObject))]
    #[thread_kind = MainThreadOnly]
    #[ivars = OnceCell<egui::Context>]
    struct Receiver;

    impl Receiver {
        /// Our handler is installed here. Any earlier, AppKit would replace it; any later, the
        /// first file would be missed.
        #[unsafe(method(willFinishLaunching:))]
        fn will_finish_launching(&self, _: &NSNotification) {
            // SAFETY: the receiver is never freed and has this method; event codes are `u32`.
            unsafe {
                let () = msg_send![
                    &NSAppleEventManager::sharedAppleEventManager(),
                    setEventHandler: self,
                    andSelector: sel!(openDocuments:withReply:),
                    forEventClass: CORE_EVENTS,
                    andEventID: OPEN_DOCUMENTS
                ];
            }
        }

        #[unsafe(method(openDocuments:withReply:))]
        fn open_documents(&self, event: &NSAppleEventDescriptor, _: &NSAppleEventDescriptor) {
            OPENED.with_borrow_mut(|opened| opened.extend(paths_in(event)));
            if let Some(context) = self.ivars().get() {
                context.request_repaint();
            }
        }

        #[unsafe(method(askToQuit:))]
        fn ask_to_quit(&self, _: Option<&NSObject>) {
            if let Some(context) = self.ivars().get() {
                context.send_viewport_cmd(egui::ViewportCommand::Minimized(false));
                context.send_viewport_cmd(egui::ViewportCommand::Close);
            }
        }
    }
);

fn paths_in(event: &NSAppleEventDescriptor) -> Vec<PathBuf> {
    // SAFETY: the keyword is a `u32`, and the result a descriptor or nil.
    let files: Option<Retained<NSAppleEventDescriptor>> =
        unsafe { msg_send![event, paramDescriptorForKeyword: DIRECT_OBJECT] };
    let Some(files) = files else {
        return Vec::new();
    };
    let listed = (1..=files.numberOfItems()).filter_map(|index| files.descriptorAtIndex(index));
    // A single file need not come as a list.
    let single = (files.numberOfItems() == 0).then(|| files.clone());
    listed
        .chain(single)
        .filter_map(|file| file.fileURLValue()?.to_file_path())
        .collect()
}

/// While this exists, macOS does not slow the program down when its window is out of sight.
pub struct NoNap(Retained<ProtocolObject<dyn NSObjectProtocol>>);

impl NoNap {
    pub fn begin() -> Self {
        Self(
            NSProcessInfo::processInfo().beginActivityWithOptions_reason(
                NSActivityOptions::UserInitiatedAllowingIdleSystemSleep,
                ns_string!("It is forwarding, recording or watching messages"),
            ),
        )
    }
}

impl Drop for NoNap {
    fn drop(&mut self) {
        // SAFETY: this is the token that `beginActivity` gave.
        unsafe { NSProcessInfo::processInfo().endActivity(&self.0) }
    }
}
