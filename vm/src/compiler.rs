//! Plugs the compiler into the driver that decides when to use it.

use std::sync::Arc;

use basalt_jit::Jit;
use basalt_runtime::Runtime;
use basalt_tiering::{Driver, Mode};

use crate::options::Options;
use crate::{Error, ExecutionMode, Result};

/// `None` if the VM is only to interpret. The options are checked even then.
pub fn create_driver(runtime: &Runtime, options: &Options) -> Result<Option<Arc<Driver>>> {
    let jit = Jit::new(options.jit.clone()).map_err(Error::Start)?;
    let mode = match options.mode {
        _ if cfg!(not(target_arch = "hexagon")) => return Ok(None),
        ExecutionMode::Interpreted => return Ok(None),
        ExecutionMode::Compiled => Mode::Eager,
        ExecutionMode::Mixed if options.batch => Mode::Batch,
        ExecutionMode::Mixed => Mode::Background,
    };
    let tiering = basalt_tiering::Options {
        mode,
        compiler_bugs_are_fatal: options.jit.verify,
        keeps_code: options.reports.code_file.is_some(),
        ..options.tiering
    };
    let driver = Driver::new(runtime, Box::new(jit), tiering);
    Ok(driver.inspect_err(|why| eprintln!("Warning: only interpreting, since generated code cannot run: {why}")).ok())
}
