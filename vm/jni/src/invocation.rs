//! The invocation API. As with `java`, a process has one VM through JNI at a time, and its guest may do anything.
#![allow(non_snake_case, reason = "the exported names are JNI's")]

use std::sync::Arc;

use basalt::{Capability, Error, Vm};
use basalt_classfile::mutf8;
use basalt_core::Thread;
use parking_lot::Mutex;

use crate::env::Env;
use crate::table::{Entry, entry};
use crate::types::{Buffer, FAILED, Handle, OK, Status, Text, VERSION};

const DETACHED: i32 = -2;
const WRONG_VERSION: i32 = -3;
const EXISTS: i32 = -5;
const INVALID: i32 = -6;

const VERSION_1_2: i32 = 0x0001_0002;

/// Each attached thread holds a count too, so the VM is freed when the last of them has left.
static CREATED: Mutex<Option<Arc<Vm>>> = Mutex::new(None);

thread_local! {
    /// Never dropped with its thread: one that ends without detaching would wait for itself.
    static ATTACHED_TO: std::cell::Cell<Option<std::mem::ManuallyDrop<Arc<Vm>>>> = const { std::cell::Cell::new(None) };
}

#[repr(C)]
pub struct JavaVm(&'static [Entry; 8]);

pub static INTERFACE: JavaVm = JavaVm(&[
    Entry::RESERVED,
    Entry::RESERVED,
    Entry::RESERVED,
    entry!(destroy),
    entry!(attach::<false>),
    entry!(detach),
    entry!(get_env),
    entry!(attach::<true>),
]);

/// A `JavaVMOption`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VmOption(Text, usize);

/// A `JavaVMInitArgs`.
#[repr(C)]
pub struct Settings {
    version: i32,
    option_count: i32,
    options: Buffer<VmOption>,
    ignore_unrecognized: u8,
}

/// A `JavaVMAttachArgs`.
#[repr(C)]
struct ThreadSettings {
    version: i32,
    name: Text,
    group: Handle,
}

fn is_supported(version: i32) -> bool {
    (VERSION_1_2..=VERSION).contains(&version)
}

#[unsafe(no_mangle)]
pub extern "C" fn JNI_GetDefaultJavaVMInitArgs(settings: &Settings) -> i32 {
    if is_supported(settings.version) { OK } else { FAILED }
}

#[unsafe(no_mangle)]
pub extern "C" fn JNI_GetCreatedJavaVMs(vms: Buffer<*const JavaVm>, room: i32, count: Option<&mut i32>) -> i32 {
    let created = i32::from(CREATED.lock().is_some());
    vms.write(room.clamp(0, created) as usize).fill(&INTERFACE);
    count.into_iter().for_each(|count| *count = created);
    OK
}

#[unsafe(no_mangle)]
pub extern "C" fn JNI_CreateJavaVM(vm: &mut *const JavaVm, env: &mut *const Env, settings: &Settings) -> i32 {
    let mut created = CREATED.lock();
    if created.is_some() {
        return EXISTS;
    } else if !is_supported(settings.version) {
        return WRONG_VERSION;
    }
    // Signals stay the host's.
    let mut builder =
        Vm::builder().grant(Capability::WholeProcess).option("-Xrs").on_exit(|status| std::process::exit(status));
    if settings.ignore_unrecognized != 0 {
        builder = builder.option("-XX:+IgnoreUnrecognizedVMOptions");
    }
    for VmOption(text, hook) in settings.options.read(settings.option_count.max(0) as usize) {
        builder = match text.bytes().unwrap_or_default() {
            b"exit" => {
                // SAFETY: JNI prescribes this type for this option's extra information.
                let hook: extern "C" fn(i32) =
                    unsafe { std::mem::transmute(std::ptr::with_exposed_provenance::<()>(*hook)) };
                builder.on_exit(move |status| {
                    hook(status);
                    std::process::exit(status)
                })
            }
            // Basalt prints nothing through `vfprintf`, and aborts only on its own bugs.
            b"vfprintf" | b"abort" => builder,
            option => builder.option(&String::from_utf8_lossy(option)),
        };
    }
    crate::natives::install(builder.natives());
    match builder.boot() {
        Ok((booted, main)) => {
            (*vm, *env) = (&INTERFACE, adopt(created.insert(Arc::new(booted)), main));
            OK
        }
        Err(why) => {
            eprintln!("Error: {why}");
            if matches!(why, Error::Option(_)) { INVALID } else { FAILED }
        }
    }
}

fn adopt(vm: &Arc<Vm>, thread: Box<Thread>) -> *const Env {
    ATTACHED_TO.set(Some(std::mem::ManuallyDrop::new(vm.clone())));
    Env::with(|env| {
        env.attach(thread);
        std::ptr::from_ref(env)
    })
}

extern "C" fn attach<const DAEMON: bool>(_: &JavaVm, env: &mut *const Env, settings: Option<&ThreadSettings>) -> i32 {
    if get_env(&INTERFACE, env, VERSION) == OK {
        return OK;
    } else if settings.is_some_and(|settings| !is_supported(settings.version)) {
        return WRONG_VERSION;
    }
    let Some(vm) = CREATED.lock().clone() else { return FAILED };
    let Ok(mut thread) = vm.attach_native_thread().inspect_err(|why| eprintln!("Error: {why}")) else { return FAILED };
    let name = settings.and_then(|settings| settings.name.bytes()).map(mutf8::to_str);
    let name = name.unwrap_or_else(|| format!("Thread-{}", thread.vm().threads.started()).into());
    let group = settings.and_then(|settings| settings.group.local(&thread));
    if thread.become_java_thread(&name, group, DAEMON).is_err() {
        return FAILED;
    }
    *env = adopt(&vm, thread);
    OK
}

/// Detaches the calling thread after `finish` has ended its `java.lang.Thread`.
fn leave(finish: impl FnOnce(&mut Thread) -> i32) -> i32 {
    let Some(mut thread) = Env::with(Env::detach) else { return FAILED };
    if let Some(pending) = Env::with(|env| env.pending.take()) {
        let error = thread.throw_object(pending.get(&thread));
        thread.report_uncaught(error);
    }
    let status = finish(&mut thread);
    drop(thread);
    drop(ATTACHED_TO.take().map(std::mem::ManuallyDrop::into_inner));
    status
}

extern "C" fn detach(_: &JavaVm) -> i32 {
    if !Env::with(Env::is_attached) {
        return OK;
    }
    leave(|thread| {
        thread.end_java_thread();
        OK
    })
}

extern "C" fn destroy(vm: &JavaVm) -> i32 {
    match attach::<false>(vm, &mut std::ptr::null(), None) {
        OK => leave(|thread| {
            let outcome = basalt::shut_down(thread);
            CREATED.lock().take();
            if outcome.is_ok() { OK } else { FAILED }
        }),
        failure => failure,
    }
}

extern "C" fn get_env(_: &JavaVm, env: &mut *const Env, version: i32) -> i32 {
    let (current, status) = match Env::with(|current| current.is_attached().then_some(std::ptr::from_ref(current))) {
        None => (std::ptr::null(), DETACHED),
        // The first version has the same table.
        Some(current) if is_supported(version) || version == VERSION_1_2 - 1 => (current, OK),
        Some(_) => (std::ptr::null(), WRONG_VERSION),
    };
    *env = current;
    status
}

pub extern "C" fn java_vm(_: &Env, vm: &mut *const JavaVm) -> Status {
    *vm = &INTERFACE;
    Status(OK)
}

pub extern "C" fn version(_: &Env) -> i32 {
    VERSION
}
