//! Configures a VM and boots it.

use std::io::{Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use basalt_core::{Natives, Thread};
use basalt_natives_system::{Access, Host, Permissions, Streams};
use basalt_runtime::os::file;
use basalt_runtime::{Config, Runtime};

use crate::options::Options;
use crate::{Env, Error, ExecutionMode, OptionError, Result, Vm, compiler, jdk, reports};

/// Something outside the VM that a guest may use only if it is granted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Capability {
    /// Reading a file, or everything below a folder.
    Read(PathBuf),
    /// Reading, creating, changing and deleting a file, or everything below a folder.
    Write(PathBuf),
    /// Every file that the process may use.
    AllFiles,
    /// Sockets, name lookup and the list of network interfaces.
    Network,
    /// Starting, inspecting and ending processes. A child process is not confined in any way.
    Processes,
    /// Reading environment variables.
    Environment,
    /// `sun.misc.Unsafe` and the restricted methods of `java.lang.foreign`, with which a guest can do anything.
    RawMemory,
    /// All of the above, and the process's signals and inherited descriptors: what a program has under `java`.
    WholeProcess,
}

type ExitHandler = Box<dyn Fn(i32) + Send + Sync>;

/// The settings of a [`Vm`] that is yet to be built. A bad one is reported by [`build`](Self::build).
#[derive(Default)]
#[must_use]
pub struct Builder {
    options: Options,
    natives: Natives,
    capabilities: Vec<Capability>,
    streams: Streams,
    memory_files: Vec<OwnedFd>,
    classes: Vec<Vec<u8>>,
    on_exit: Option<ExitHandler>,
    first_error: Option<Error>,
}

impl Builder {
    fn attempt(mut self, change: impl FnOnce(&mut Builder) -> Result<()>) -> Builder {
        let error = change(&mut self).err();
        self.first_error = self.first_error.or(error);
        self
    }

    /// Fails now with the first bad setting so far, which would otherwise fail the build.
    pub fn checked(mut self) -> Result<Builder> {
        self.first_error.take().map_or(Ok(self), Err)
    }

    /// Applies one of the launcher's VM options, such as `-Xmx16m`, `-ea` or `--add-modules=java.sql`.
    pub fn option(self, option: &str) -> Builder {
        self.attempt(|builder| Ok(builder.options.apply(option)?))
    }

    /// The JDK 25 whose class library to use. Without it, `JAVA_HOME` and the usual places are searched.
    pub fn java_home(mut self, folder: impl Into<PathBuf>) -> Builder {
        self.options.java_home = Some(folder.into());
        self
    }

    /// Appends a folder or a jar to the class path, which the guest may then read.
    pub fn class_path(self, entry: impl AsRef<Path>) -> Builder {
        self.attempt(|builder| {
            let invalid =
                || OptionError::Invalid { what: "class path entry", option: entry.as_ref().display().to_string() };
            let entry = entry.as_ref().to_str().filter(|entry| !entry.contains(':')).ok_or_else(invalid)?;
            builder.options.append_path("java.class.path", entry);
            Ok(())
        })
    }

    /// Appends a jar that is held in memory to the class path.
    pub fn jar(self, bytes: &[u8]) -> Builder {
        self.attempt(|builder| {
            let file = file::create_in_memory(bytes)?;
            builder.options.append_path("java.class.path", &file::path_of(file.as_raw_fd()).to_string_lossy());
            builder.memory_files.push(file);
            Ok(())
        })
    }

    /// Adds the class in a class file to the system class loader. Classes may come in any order.
    pub fn class(mut self, class_file: impl Into<Vec<u8>>) -> Builder {
        self.classes.push(class_file.into());
        self
    }

    /// Sets a system property.
    pub fn property(mut self, key: &str, value: &str) -> Builder {
        self.options.set_property(key, value);
        self
    }

    /// The most that the Java heap may grow to, as with `-Xmx`.
    pub fn heap_limit(mut self, bytes: usize) -> Builder {
        self.options.max_heap_bytes = Some(bytes as u64);
        self
    }

    /// The stack that Java code may use in each thread, as with `-Xss`.
    pub fn stack_limit(mut self, bytes: usize) -> Builder {
        self.options.stack_bytes = Some(bytes as u64);
        self
    }

    /// When methods are compiled. Only the Hexagon build ever compiles.
    pub fn execution_mode(mut self, mode: ExecutionMode) -> Builder {
        self.options.mode = mode;
        self
    }

    /// Lets the guest use something besides its class path and the JDK.
    pub fn grant(mut self, capability: Capability) -> Builder {
        self.capabilities.push(capability);
        self
    }

    /// What `System.in` reads. By default it is empty.
    pub fn stdin(mut self, source: impl Read + Send + 'static) -> Builder {
        self.streams.input = Some((Box::new(source) as Box<dyn Read + Send>).into());
        self
    }

    /// Where `System.out` goes. By default that is the process's standard output.
    pub fn stdout(mut self, sink: impl Write + Send + 'static) -> Builder {
        self.streams.output = Some((Box::new(sink) as Box<dyn Write + Send>).into());
        self
    }

    /// Where `System.err` goes. By default that is the process's standard error.
    pub fn stderr(mut self, sink: impl Write + Send + 'static) -> Builder {
        self.streams.error = Some((Box::new(sink) as Box<dyn Write + Send>).into());
        self
    }

    /// Calls `handler` with the status when the guest exits: after its shutdown hooks, and before its threads stop.
    pub fn on_exit(mut self, handler: impl Fn(i32) + Send + Sync + 'static) -> Builder {
        self.on_exit = Some(Box::new(handler));
        self
    }

    /// The native stack that a thread needs for Java code to get its whole [`stack_limit`](Self::stack_limit).
    pub fn thread_stack_bytes(&self) -> usize {
        crate::vm::native_stack_bytes(self.options.java_stack_bytes())
    }

    /// Boots the VM on the calling thread.
    pub fn build(self) -> Result<Vm> {
        let (vm, main) = self.boot()?;
        drop(Env::attached(main));
        Ok(vm)
    }

    /// Boots the VM, and runs `work` as its thread called `main`.
    pub fn run<R>(self, work: impl FnOnce(&Vm, Env) -> R) -> Result<R> {
        let (vm, main) = self.boot()?;
        Ok(work(&vm, Env::attached(main)))
    }

    fn has(&self, capability: &Capability) -> bool {
        self.capabilities.iter().any(|granted| granted == capability || *granted == Capability::WholeProcess)
    }

    fn permissions(&self, java_home: &Path) -> Result<Permissions> {
        let mut permissions = Permissions::default();
        permissions.all_files = self.has(&Capability::AllFiles);
        permissions.network = self.has(&Capability::Network);
        permissions.processes = self.has(&Capability::Processes);
        permissions.environment = self.has(&Capability::Environment);
        permissions.inherited_descriptors = self.has(&Capability::WholeProcess);
        permissions.signals = self.has(&Capability::WholeProcess) && !self.options.reduce_signals;
        if permissions.all_files {
            return Ok(permissions);
        }
        let code = ["java.class.path", "jdk.module.path"].into_iter().flat_map(|key| self.options.paths(key));
        // `SecureRandom` seeds itself from the two devices.
        for path in code.chain([java_home, Path::new("/dev/random"), Path::new("/dev/urandom")]) {
            permissions.grant(path, Access::Read)?;
        }
        for capability in &self.capabilities {
            match capability {
                Capability::Read(path) => permissions.grant(path, Access::Read)?,
                Capability::Write(path) => permissions.grant(path, Access::Write)?,
                _ => {}
            }
        }
        Ok(permissions)
    }

    /// For the JNI layer, which binds natives in its own way.
    #[doc(hidden)]
    pub fn natives(&mut self) -> &mut Natives {
        &mut self.natives
    }

    /// For the JNI layer: the VM and its main thread, which is running.
    #[doc(hidden)]
    pub fn boot(mut self) -> Result<(Vm, Box<Thread>)> {
        self = self.checked()?;
        let (java_home, mut image) = jdk::open(self.options.java_home.as_deref())?;
        let permissions = self.permissions(&java_home)?;
        if !self.has(&Capability::WholeProcess) {
            self.streams.input.get_or_insert_with(|| (Box::new(std::io::empty()) as Box<dyn Read + Send>).into());
        }
        if !self.has(&Capability::RawMemory) {
            image.withhold(&["jdk.unsupported"]);
            self.options.set_property("jdk.module.illegal.native.access", "deny");
        }
        let Builder { options, classes, mut natives, streams, memory_files, on_exit, .. } = self;
        let reserve_failed = |why| Error::Start(format!("Could not reserve enough space for the heap: {why}"));
        let runtime = Runtime::new(runtime_config(&options)?).map_err(reserve_failed)?;
        let driver = compiler::create_driver(&runtime, &options)?;
        register_natives(&mut natives, &options, java_home, driver.is_some(), on_exit);
        let tiering = driver.clone().map(|driver| driver as Arc<dyn basalt_core::Tiering>);
        let core = basalt_core::Vm::new(runtime, image, natives, tiering, core_options(&options));
        reports::request(&core, options.reports.clone());
        Host::configure(&core, permissions, streams);

        let vm = Vm::new(core, memory_files);
        let mut main = vm.attach_native_thread()?;
        main.count_packets_from_process_start();
        main.boot().map_err(|why| Error::Start(why.to_string()))?;
        crate::classes::define_all(&mut main, &classes).map_err(|why| Error::Start(main.describe(why)))?;
        if options.stress_gc {
            main.runtime().start_stress_gc();
        }
        driver.iter().for_each(|driver| driver.start());
        Ok((vm, main))
    }
}

fn register_natives(
    natives: &mut Natives,
    options: &Options,
    home: PathBuf,
    compiles: bool,
    on_exit: Option<ExitHandler>,
) {
    let settings = basalt_natives_lang::Settings {
        java_home: home,
        properties: options.properties.clone(),
        assertions: options.assertions.clone(),
        system_assertions: options.system_assertions,
        packet_clock: options.packet_clock,
        compiles,
        arguments: options.given.clone(),
    };
    basalt_natives_lang::register(natives, settings);
    basalt_natives_system::register(natives);
    natives.class("java/lang/Shutdown").no_op("beforeHalt").method("halt0", move |thread: &mut Thread, status: i32| {
        reports::write(thread);
        if let Some(handler) = &on_exit {
            thread.blocking(|| handler(status));
        }
        Err::<(), _>(crate::vm::halt(thread.vm(), status))
    });
}

fn runtime_config(options: &Options) -> Result<Config> {
    /// The class library needs about this much to start.
    const LEAST_HEAP_BYTES: u64 = 2 << 20;
    /// References have 32 bits. Start scripts ask for more than their programs need, so more is not an error.
    const MOST_HEAP_BYTES: u64 = if cfg!(target_pointer_width = "32") { 1 << 30 } else { 2 << 30 };
    let defaults = Config::default();
    let initial = options.initial_heap_bytes.unwrap_or(0);
    let most = options.max_heap_bytes.unwrap_or(initial.max(defaults.max_heap_bytes.into()));
    if most < LEAST_HEAP_BYTES {
        return Err(Error::Start(format!("Too small maximum heap: {most} bytes, but {LEAST_HEAP_BYTES} are needed")));
    } else if initial > most {
        return Err(Error::Start("Initial heap size set to a larger value than the maximum heap size".to_owned()));
    }
    let max_heap_bytes = most.min(MOST_HEAP_BYTES);
    Ok(Config {
        initial_heap_bytes: options.initial_heap_bytes.unwrap_or(defaults.initial_heap_bytes.into()).min(max_heap_bytes)
            as u32,
        max_heap_bytes: max_heap_bytes as u32,
        verbose_gc: options.verbose_gc,
        count_packets: options.packet_clock || options.reports.statistics_file.is_some(),
    })
}

fn core_options(options: &Options) -> basalt_core::Options {
    let patches = options.properties.iter().filter(|(key, _)| key.starts_with("jdk.module.patch."));
    basalt_core::Options {
        stack_bytes: options.java_stack_bytes(),
        has_boot_class_path: options.property("jdk.boot.class.path.append").is_some(),
        patched_modules: patches.filter_map(|(_, patch)| Some(patch.split_once('=')?.0.to_owned())).collect(),
        enable_preview: options.enable_preview,
        verify: !options.skip_verification,
        verbose_class: options.verbose_class,
    }
}
