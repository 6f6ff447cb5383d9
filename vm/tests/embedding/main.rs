//! The embedding API, used as a host would use it. The guest is `Guest.java`, compiled by the `javac` on `PATH`.

mod calls;
mod capabilities;
mod control;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, RwLock, RwLockReadGuard};

use basalt::{Builder, Env, Error, JavaValue, Parameters, Result, Vm};

static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("embedding");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/embedding/Guest.java");
    let javac = Command::new("javac").args(["-Xlint:-restricted", "-d"]).args([&classes, &source]).status();
    assert!(javac.expect("javac should be on PATH").success());
    classes
});

/// The test that counts the process's resources needs the process to itself.
static PROCESS: RwLock<()> = RwLock::new(());

fn share_process() -> RwLockReadGuard<'static, ()> {
    PROCESS.read().unwrap_or_else(|poisoned| poisoned.into_inner())
}

fn guest() -> Builder {
    Vm::builder().class_path(&*CLASSES).heap_limit(16 << 20)
}

fn with_guest(builder: Builder, test: impl FnOnce(&Vm, &mut Env) -> Result<()>) -> Result<()> {
    let _shared = share_process();
    builder.run(|vm, mut env| test(vm, &mut env))?
}

fn call<R: JavaValue>(env: &mut Env, name: &str, arguments: impl Parameters) -> Result<R> {
    env.static_method("Guest", name)?.call(env, arguments)
}

/// The class of the exception that a call threw.
fn thrown<R>(outcome: Result<R>) -> String {
    match outcome {
        Err(Error::Exception(exception)) => exception.class_name().to_owned(),
        other => panic!("expected an exception, but got {:?}", other.map(drop)),
    }
}
