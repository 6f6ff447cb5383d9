//! Does what the command line asks for, with the JDK's own `LauncherHelper`, so that messages are `java`'s.

use basalt::{Env, Object, Result};

use crate::command_line::{Action, CommandLine, Program, Stream};

const HELPER: &str = "sun/launcher/LauncherHelper";

/// Gives the exit status.
pub fn perform(env: &mut Env, line: &CommandLine, action: Action) -> Result<i32> {
    if let Some(option) = &line.show_settings {
        // Zero sizes make it ask the running VM.
        env.static_method::<_, ()>(HELPER, "showSettings")?.call(env, (true, option.clone(), 0i64, 0i64, 0i64))?;
    }
    if let Some(stream) = line.show_version {
        print_version(env, stream)?;
    }
    let to_output = |env: &mut Env| env.static_method::<_, ()>(HELPER, "initOutput")?.call(env, (false,));
    match action {
        Action::Run(program) => run(env, program, line.dry_run)?,
        Action::Version(stream) => print_version(env, stream)?,
        Action::ListModules => to_output(env).and(env.static_method::<_, ()>(HELPER, "listModules"))?.call(env, ())?,
        Action::DescribeModule(name) => {
            to_output(env).and(env.static_method::<_, ()>(HELPER, "describeModule"))?.call(env, (name,))?;
        }
        Action::Help(_) | Action::Usage => return Ok(crate::FAILURE),
    }
    Ok(0)
}

fn print_version(env: &mut Env, stream: Stream) -> Result<()> {
    env.static_method::<_, ()>("java/lang/VersionProps", "print")?.call(env, (stream == Stream::Error,))
}

/// Calls whichever form of `main` the class has (JLS 12.1.4). The helper exits if it has none.
fn run(env: &mut Env, program: Program, is_dry_run: bool) -> Result<()> {
    let load = env.static_method::<_, Object>(HELPER, "checkAndLoadMain")?;
    let class = load.call(env, (true, program.mode as i32, program.name))?;
    if is_dry_run {
        return Ok(());
    }
    match (env.static_field(HELPER, "isStaticMain")?, env.static_field(HELPER, "noArgMain")?) {
        (true, false) => env.static_method(&class, "main")?.call(env, (program.arguments,)),
        (true, true) => env.static_method(&class, "main")?.call(env, ()),
        (false, takes_nothing) => {
            let instance = env.constructor(&class)?.call(env, ())?;
            match takes_nothing {
                false => env.method(&class, "main")?.call(env, &instance, (program.arguments,)),
                true => env.method(&class, "main")?.call(env, &instance, ()),
            }
        }
    }
}
