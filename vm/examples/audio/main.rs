//! Streams blocks of audio through a Java filter that works on the host's own memory.
//!
//! Its first argument is a folder that holds `LowPass.class`, and any others are VM options. With `-XX:+PacketClock`
//! under qemu it also reports the packets of the worst block.

use std::cell::Cell;

use basalt::{Env, Object, Vm};

const BLOCK_SAMPLES: usize = 256;
const WARM_UP_BLOCKS: usize = 200;
const TIMED_BLOCKS: usize = 1000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let classes = arguments.next().ok_or("usage: audio FOLDER [VM options]")?;
    let builder = Vm::builder().class_path(classes).heap_limit(8 << 20).native("LowPass", "weight", |_: &mut Env| 32);
    let vm = arguments.fold(builder, |builder, option| builder.option(&option)).build()?;
    let mut env = vm.attach()?;
    let filter = env.constructor("LowPass")?.call(&mut env, ())?;
    let process = env.method::<(Object,), ()>("LowPass", "process")?;

    let block = [const { Cell::new(0) }; 2 * BLOCK_SAMPLES];
    let (samples, _) = block.as_chunks::<2>();
    let worst = env.with_buffer(&block, |env, buffer| {
        let run_block = |env: &mut Env| {
            // A square wave at the highest frequency there is, which the filter should all but remove.
            for (sample, level) in samples.iter().zip([10_000i16, -10_000].into_iter().cycle()) {
                sample.iter().zip(level.to_ne_bytes()).for_each(|(cell, byte)| cell.set(byte));
            }
            let before = env.packets();
            process.call(env, &filter, (buffer.clone(),)).map(|()| env.packets() - before)
        };
        (0..WARM_UP_BLOCKS).try_for_each(|_| run_block(env).map(drop))?;
        process.compile(env)?;
        (0..TIMED_BLOCKS).try_fold(0, |worst: u64, _| run_block(env).map(|packets| worst.max(packets)))
    })?;

    let peak = samples.iter().map(|[low, high]| i16::from_ne_bytes([low.get(), high.get()]).abs()).max();
    println!("a peak of 10000 became {}", peak.unwrap_or_default());
    assert!(peak < Some(1000), "the filter let the wave through");
    if worst > 0 {
        println!("the worst block of {BLOCK_SAMPLES} samples took {worst} packets");
    }
    Ok(())
}
