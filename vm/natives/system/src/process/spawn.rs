//! `java.lang.ProcessImpl`: starting a child with pipes or files as its standard streams.

use std::ffi::OsStr;
use std::io;
use std::os::fd::RawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use basalt_core::{Error, Local, Natives, Result, Thread, exception};
use basalt_runtime::os::process::Launch;
use basalt_runtime::os::{self, descriptor};

use crate::Host;
use crate::arguments::Bytes;
use crate::host::{error_number, interruptible};
use crate::objects::Objects;
use crate::permissions::require;

/// Among the streams, asks for a pipe on the way in, and says that there is none on the way out.
const NO_DESCRIPTOR: RawFd = -1;

pub fn register(natives: &mut Natives) {
    natives.class("java/lang/ProcessImpl").no_op("init").method(
        "forkAndExec",
        |thread: &mut Thread,
         _: Local,
         _mechanism: i32,
         _helper: Option<Local>,
         Bytes(program),
         Bytes(arguments),
         _argument_count: i32,
         environment: Option<Local>,
         _variable_count: i32,
         directory: Option<Local>,
         streams: Local,
         merge_errors: bool| {
            let [environment, directory] = [environment, directory].map(|block| Some(thread.array(block?).to_bytes()));
            let launch = Launch {
                program: words(&program).next().unwrap_or_default(),
                arguments: words(&arguments).collect(),
                environment: environment.as_deref().map(|block| words(block).filter_map(variable).collect()),
                directory: directory.as_deref().and_then(|block| words(block).next()).map(Path::new),
                streams: [0, 1, 2].map(|index| thread.array(streams).get(index)),
            };
            start(thread, launch, streams, merge_errors)
        },
    );
}

/// The words of a block in which each ends with a zero byte.
fn words(block: &[u8]) -> impl Iterator<Item = &OsStr> {
    block.split_inclusive(|&byte| byte == 0).map(|word| OsStr::from_bytes(&word[..word.len() - 1]))
}

fn variable(word: &OsStr) -> Option<(&OsStr, &OsStr)> {
    let mut parts = word.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
    parts.next().zip(parts.next())
}

/// Gives the child's id, and stores the parent's ends of its pipes in `streams`.
fn start(thread: &mut Thread, launch: Launch, streams: Local, merge_errors: bool) -> Result<i32> {
    let (child, ends) = interruptible(thread, |host| spawn(host, launch, merge_errors)).map_err(|error| {
        Error::new(exception::IO, format!("Exec failed, error: {} ({}) ", error_number(&error), os::describe(&error)))
    })?;
    thread.array(streams).write(0, &ends);
    Ok(child as i32)
}

fn spawn(host: &Host, mut launch: Launch, merge_errors: bool) -> io::Result<(u32, [RawFd; 3])> {
    require(host.permissions().processes)?;
    let (mut parent_ends, mut child_ends) = ([NO_DESCRIPTOR; 3], Vec::new());
    let piped = launch.streams.iter_mut().enumerate().filter(|(_, stream)| **stream == NO_DESCRIPTOR);
    let outcome = { piped }.try_for_each(|(index, stream)| {
        let [source, sink] = descriptor::pipe(0)?.map(|end| host.adopt(end));
        (parent_ends[index], *stream) = if index == 0 { (sink, source) } else { (source, sink) };
        child_ends.push(*stream);
        Ok(())
    });
    if merge_errors {
        launch.streams[2] = launch.streams[1];
    }
    let outcome = outcome.and_then(|()| launch.spawn());
    let unused = child_ends.into_iter().chain(parent_ends.into_iter().filter(|_| outcome.is_err()));
    // Closing a pipe cannot lose data.
    unused.for_each(|end| drop(host.close(end)));
    outcome.map(|child| (child, parent_ends))
}
