//! Counts the packets of a call from Rust to compiled Java, and of one from compiled Java to a closure.
//!
//! Its first argument is a folder that holds `Crossings.class`, and the others are VM options: run it under qemu with
//! `-XX:+PacketClock -Xbatch`.

use basalt::{Env, Result, Vm};

const CALLS: i32 = 10_000;

/// The packets of each of the calls that `work` makes, once it is warm.
fn packets_per_call(env: &mut Env, work: impl Fn(&mut Env) -> Result<i32>) -> Result<u64> {
    (0..5).try_for_each(|_| work(env).map(drop))?;
    let before = env.packets();
    assert_eq!(work(env)?, (0..CALLS).sum());
    Ok((env.packets() - before) / CALLS as u64)
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let classes = arguments.next().ok_or("usage: crossings FOLDER [VM options]")?;
    let builder = arguments.fold(Vm::builder().class_path(classes), |builder, option| builder.option(&option));
    let vm = builder.native("Crossings", "addInHost", |_: &mut Env, a: i32, b: i32| a + b).build()?;
    let mut env = vm.attach()?;
    let add = env.static_method::<(i32, i32), i32>("Crossings", "add")?;
    let call_host = env.static_method::<(i32,), i32>("Crossings", "callHost")?;
    add.compile(&mut env)?;

    let inward = packets_per_call(&mut env, |env| (0..CALLS).try_fold(0, |sum, next| add.call(env, (sum, next))))?;
    let outward = packets_per_call(&mut env, |env| call_host.call(env, (CALLS,)))?;
    println!("Rust to Java: {inward} packets\nJava to a closure: {outward} packets");
    Ok(())
}
