//! Plugs the compiler into the driver that decides when to use it.

use std::sync::Arc;

use basalt_runtime::Runtime;
use basalt_tiering::Driver;

use crate::Result;
use crate::options::Options;

/// `None` if the VM is only to interpret.
pub fn create_driver(_runtime: &Runtime, _options: &Options) -> Result<Option<Arc<Driver>>> {
    Ok(None)
}
