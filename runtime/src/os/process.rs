//! Starting, observing and ending processes. Facts about other processes come from `/proc`.

pub use std::env::{current_dir, vars_os as environment};
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
pub use std::process::id as current_id;
use std::time::Duration;

use super::call::{call, check};
use super::file;

pub struct Launch<'a> {
    pub program: &'a OsStr,
    pub arguments: Vec<&'a OsStr>,
    /// Without one, the child inherits this process's.
    pub environment: Option<Vec<(&'a OsStr, &'a OsStr)>>,
    pub directory: Option<&'a Path>,
    /// The child gets copies of these as its input, output and error streams.
    pub streams: [RawFd; 3],
}

impl Launch<'_> {
    /// Gives the child's id. As in a shell, a file that is not in an executable format is run as a script.
    pub fn spawn(&self) -> io::Result<u32> {
        let path = self.locate();
        match self.spawn_with(Command::new(&path).arg0(self.program)) {
            Err(error) if error.raw_os_error() == Some(libc::ENOEXEC) => {
                self.spawn_with(Command::new("/bin/sh").arg(&path))
            }
            result => result,
        }
    }

    /// Java searches its own `PATH`, whereas `Command` would search the child's.
    fn locate(&self) -> PathBuf {
        let is_program = |path: &PathBuf| path.is_file() && file::check_access(path, libc::X_OK).is_ok();
        let search_path = std::env::var_os("PATH").filter(|_| !self.program.as_bytes().contains(&b'/'));
        let mut candidates = search_path.iter().flat_map(std::env::split_paths).map(|folder| folder.join(self.program));
        candidates.find(is_program).unwrap_or_else(|| self.program.into())
    }

    fn spawn_with(&self, command: &mut Command) -> io::Result<u32> {
        // SAFETY: the borrow lasts only while the descriptor is duplicated, which fails if it is closed.
        let stream = |index: usize| unsafe { BorrowedFd::borrow_raw(self.streams[index]) }.try_clone_to_owned();
        command.args(&self.arguments).stdin(stream(0)?).stdout(stream(1)?).stderr(stream(2)?);
        if let Some(environment) = &self.environment {
            command.env_clear().envs(environment.iter().copied());
        }
        if let Some(directory) = self.directory {
            command.current_dir(directory);
        }
        command.spawn().map(|child| child.id())
    }
}

/// Waits for a child to end, and gives its exit code, or 128 plus the signal that ended it.
pub fn wait_for(child: u32, reap: bool) -> io::Result<i32> {
    let options = libc::WEXITED | if reap { 0 } else { libc::WNOWAIT };
    // SAFETY: zero bytes are a valid `siginfo_t`, and a successful wait fills in the status.
    unsafe {
        let mut ending: libc::siginfo_t = std::mem::zeroed();
        check(libc::waitid(libc::P_PID, child, &mut ending, options))?;
        Ok(ending.si_status() + if ending.si_code == libc::CLD_EXITED { 0 } else { 128 })
    }
}

pub fn send_signal(process: u32, signal: i32) -> io::Result<()> {
    // Zero and negative numbers would name whole groups of processes.
    let process = i32::try_from(process).ok().filter(|&id| id > 0).ok_or(io::ErrorKind::InvalidInput)?;
    call!(kill(process, signal)).map(drop)
}

pub fn all_ids() -> io::Result<Vec<u32>> {
    Ok(file::Directory::open(Path::new("/proc"))?.flatten().filter_map(|name| name.to_str()?.parse().ok()).collect())
}

#[derive(Clone, Copy, Debug)]
pub struct Statistics {
    pub parent: u32,
    /// Since the system booted.
    pub started: Duration,
    pub user_time: Duration,
    pub system_time: Duration,
    pub virtual_bytes: u64,
}

/// `None` if there is no such process. See `proc_pid_stat(5)`.
pub fn statistics(process: u32) -> Option<Statistics> {
    // Under its plain name, qemu replaces this process's file with one in which most columns are zero.
    let own = (process == current_id()).then(|| format!("/proc/{process}/task/../stat"));
    let text = file::read(own.unwrap_or_else(|| format!("/proc/{process}/stat"))).ok()?;
    // The second column is the command's name, which may hold anything.
    let columns: Vec<_> = str::from_utf8(text.rsplit(|&byte| byte == b')').next()?).ok()?.split_whitespace().collect();
    let column = |number: usize| columns.get(number - 3)?.parse::<u64>().ok();
    let ticks_per_second = call!(sysconf(libc::_SC_CLK_TCK)).ok()? as u64;
    let time = |number| Some(Duration::from_millis(column(number)? * 1000 / ticks_per_second));
    Some(Statistics {
        parent: column(4)? as u32,
        started: time(22)?,
        user_time: time(14)?,
        system_time: time(15)?,
        virtual_bytes: column(23)?,
    })
}

pub fn executable(process: u32) -> io::Result<PathBuf> {
    file::read_link(format!("/proc/{process}/exe"))
}

pub fn command_line(process: u32) -> io::Result<Vec<OsString>> {
    let words = file::read(format!("/proc/{process}/cmdline"))?;
    let word = |terminated: &[u8]| OsStr::from_bytes(terminated.strip_suffix(b"\0").unwrap_or(terminated)).to_owned();
    Ok(words.split_inclusive(|&byte| byte == 0).map(word).collect())
}

pub fn owner(process: u32) -> io::Result<u32> {
    file::status(Path::new(&format!("/proc/{process}"))).map(|status| status.user)
}

pub fn open_descriptor_count() -> io::Result<usize> {
    // The listing itself takes one.
    Ok(file::Directory::open(Path::new("/proc/self/fd"))?.count() - 1)
}
