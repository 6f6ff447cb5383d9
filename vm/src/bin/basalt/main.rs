//! The launcher: `java`'s command line and exit codes, on the embedding API.

mod command_line;
mod launch;
mod signals;
mod words;

use std::io::Write;
use std::process::exit;

use basalt::{Builder, Capability, Env, Error, Vm};

use crate::command_line::{Action, CommandLine, Stream};

const HELP: &str = include_str!("help.txt");
const FAILURE: i32 = 1;

#[global_allocator]
static ALLOCATOR: basalt_runtime::CachingAllocator = basalt_runtime::CachingAllocator;

fn main() {
    let arguments = std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect();
    let variable = |name: &str| std::env::var_os(name).map(|value| value.to_string_lossy().into_owned());
    let (line, action) = CommandLine::parse(arguments, variable).unwrap_or_else(|why| fail(why));
    line.notes.iter().for_each(|note| print(Stream::Error, &format!("{note}\n")));
    match action {
        Action::Help(stream) => return print(stream, HELP),
        Action::Usage if line.show_settings.is_none() && line.show_version.is_none() => {
            if let Err(why) = configure(&line).checked() {
                fail(why);
            }
            print(Stream::Error, HELP);
            exit(FAILURE);
        }
        _ => {}
    }
    signals::prepare_process().unwrap_or_else(|why| fail(why));
    // The main thread's stack is not ours to size, so Java's `main` gets a thread of its own, as it does in `java`.
    let java_main = std::thread::Builder::new().stack_size(configure(&line).thread_stack_bytes()).spawn(move || {
        let outcome = configure(&line).run(|vm, env| run(vm, env, &line, action));
        outcome.unwrap_or_else(|why| fail(why));
    });
    // It ends the process itself, unless it panics.
    java_main.unwrap_or_else(|why| fail(format!("cannot start the main thread: {why}"))).join().ok();
    std::process::abort();
}

fn configure(line: &CommandLine) -> Builder {
    let builder = line.vm_options.iter().fold(Vm::builder(), |builder, option| builder.option(option));
    builder.grant(Capability::WholeProcess).on_exit(|status| exit(status))
}

fn run(vm: &Vm, mut env: Env, line: &CommandLine, action: Action) {
    std::thread::scope(|scope| {
        signals::start_dispatcher(scope, vm).unwrap_or_else(|why| fail(why));
        let status = match launch::perform(&mut env, line, action) {
            Ok(status) => Ok(status),
            Err(Error::Exception(thrown) | Error::Exhausted(thrown)) => env.report_uncaught(&thrown).map(|()| FAILURE),
            Err(other) => Err(other),
        };
        // Taking the VM down first would only cost time.
        exit(status.and_then(|status| env.shut_down().map(|()| status)).unwrap_or_else(|why| fail(why)))
    })
}

fn fail(why: impl std::fmt::Display) -> ! {
    print(Stream::Error, &format!("Error: {why}\n"));
    exit(FAILURE)
}

/// A reader that has gone away is no failure of the launcher's.
fn print(stream: Stream, text: &str) {
    match stream {
        Stream::Output => std::io::stdout().write_all(text.as_bytes()).ok(),
        Stream::Error => std::io::stderr().write_all(text.as_bytes()).ok(),
    };
}
