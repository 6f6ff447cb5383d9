//! The settings of one VM, and the options of `java` that change them. The launcher and JNI share this parser.

mod hotspot;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use crate::reports::Reports;

/// As in `java`.
const MOST_STACK_BYTES: u64 = 1 << 30;

/// When methods are compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ExecutionMode {
    /// Interpret, and compile what turns out to be hot.
    #[default]
    Mixed,
    /// Never compile (`-Xint`).
    Interpreted,
    /// Compile each method at its first call (`-Xcomp`).
    Compiled,
}

/// Why an option was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OptionError {
    /// Neither Basalt nor `java` has this option.
    #[error("Unrecognized option: {0}")]
    Unrecognized(String),
    /// The option is known, but its value is not valid.
    #[error("Invalid {what}: {option}")]
    Invalid {
        /// What the value stands for.
        what: &'static str,
        /// The option as given.
        option: String,
    },
    /// The option asks for something that Basalt does not have.
    #[error("{option}: {feature} are not supported")]
    Unsupported {
        /// What is missing.
        feature: &'static str,
        /// The option as given.
        option: String,
    },
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub java_home: Option<PathBuf>,
    /// A later value for a key replaces an earlier one.
    pub properties: Vec<(String, String)>,
    pub max_heap_bytes: Option<u64>,
    pub initial_heap_bytes: Option<u64>,
    pub stack_bytes: Option<u64>,
    /// Classes and packages (ending in `...`) with whether they check assertions. An empty name is the default.
    pub assertions: Vec<(String, bool)>,
    pub system_assertions: bool,
    pub enable_preview: bool,
    pub skip_verification: bool,
    pub verbose_class: bool,
    pub verbose_gc: bool,
    pub reduce_signals: bool,
    pub mode: ExecutionMode,
    pub batch: bool,
    pub jit: basalt_jit_interface::Options,
    pub tiering: basalt_tiering::Options,
    pub packet_clock: bool,
    pub reports: Reports,
    pub stress_gc: bool,
    pub ignore_unrecognized: bool,
    /// Every option as given, for `RuntimeMXBean.getInputArguments`.
    pub given: Vec<String>,
}

/// Options that the JDK's module system reads from a property. Those whose key ends in a dot may be repeated, and
/// the JDK expects their keys to be numbered from zero.
pub const MODULE_OPTIONS: [(&str, &str); 10] = [
    ("--add-exports", "jdk.module.addexports."),
    ("--add-modules", "jdk.module.addmods."),
    ("--add-opens", "jdk.module.addopens."),
    ("--add-reads", "jdk.module.addreads."),
    ("--enable-native-access", "jdk.module.enable.native.access."),
    ("--illegal-native-access", "jdk.module.illegal.native.access"),
    ("--limit-modules", "jdk.module.limitmods"),
    ("--module-path", "jdk.module.path"),
    ("--patch-module", "jdk.module.patch."),
    ("--upgrade-module-path", "jdk.module.upgrade.path"),
];

impl Options {
    pub fn set_property(&mut self, key: &str, value: &str) {
        self.properties.retain(|(known, _)| known != key);
        self.properties.push((key.to_owned(), value.to_owned()));
    }

    pub fn property(&self, key: &str) -> Option<&str> {
        self.properties.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }

    /// The entries of a property that is a search path.
    pub fn paths(&self, key: &str) -> impl Iterator<Item = &Path> {
        self.property(key).unwrap_or_default().split(':').filter(|entry| !entry.is_empty()).map(Path::new)
    }

    pub fn append_path(&mut self, key: &str, entry: &str) {
        self.set_property(key, &self.property(key).map_or(entry.to_owned(), |first| format!("{first}:{entry}")));
    }

    pub fn java_stack_bytes(&self) -> usize {
        self.stack_bytes
            .map_or(basalt_core::Options::default().stack_bytes, |bytes| bytes.min(MOST_STACK_BYTES) as usize)
    }

    pub fn apply(&mut self, option: &str) -> Result<(), OptionError> {
        if let Some(path) = option.strip_prefix("--java-home=") {
            self.java_home = Some(path.into());
            return Ok(());
        }
        // As in `java`, what describes the program does not count as an option of the VM.
        if !["-Djava.class.path=", "-Dsun.java.command=", "-Dsun.java.launcher="]
            .iter()
            .any(|key| option.starts_with(key))
        {
            self.given.push(option.to_owned());
        }
        match option {
            "-Xint" => self.mode = ExecutionMode::Interpreted,
            "-Xcomp" => self.mode = ExecutionMode::Compiled,
            "-Xmixed" => self.mode = ExecutionMode::Mixed,
            "-Xbatch" => self.batch = true,
            "-Xrs" => self.reduce_signals = true,
            "-verbose" | "-verbose:class" => self.verbose_class = true,
            "-verbose:gc" | "-Xlog:gc" => self.verbose_gc = true,
            "-verbose:module" | "--show-module-resolution" => {
                self.set_property("jdk.module.showModuleResolution", "true");
            }
            "-Xdiag" => self.set_property("sun.java.launcher.diag", "true"),
            "-esa" | "-enablesystemassertions" => self.system_assertions = true,
            "-dsa" | "-disablesystemassertions" => self.system_assertions = false,
            "--enable-preview" => self.enable_preview = true,
            "-noverify" | "-Xverify:none" => self.skip_verification = true,
            "-Xverify" | "-Xverify:all" | "-Xverify:remote" => self.skip_verification = false,
            _ => return self.apply_with_value(option),
        }
        Ok(())
    }

    fn apply_with_value(&mut self, option: &str) -> Result<(), OptionError> {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let (switch, scope) = option.split_once(':').unwrap_or((option, ""));
        if let Some(key) = name.strip_prefix("-D") {
            self.set_property(key, value);
        } else if let Some(flag) = option.strip_prefix("-XX:") {
            return self.apply_flag(flag, option);
        } else if let Some(("-Xmx" | "-Xms" | "-Xss", size)) = option.split_at_checked(4) {
            return self.set_size(&option[..4], size, option);
        } else if let "-ea" | "-enableassertions" | "-da" | "-disableassertions" = switch {
            self.assertions.push((scope.to_owned(), switch.starts_with("-e")));
        } else if option.starts_with("--patch-module=java.base=") {
            return Err(OptionError::Unsupported { feature: "patches to java.base", option: option.to_owned() });
        } else if let Some(&(_, key)) = MODULE_OPTIONS.iter().find(|&&(known, _)| known == name && name != option) {
            let earlier = self.properties.iter().filter(|(known, _)| known.starts_with(key)).count();
            self.set_property(&if key.ends_with('.') { format!("{key}{earlier}") } else { key.to_owned() }, value);
        } else if name == "--sun-misc-unsafe-memory-access" {
            self.set_property("sun.misc.unsafe.memory.access", value);
        } else if let Some(paths) = option.strip_prefix("-Xbootclasspath/a:") {
            self.append_path("jdk.boot.class.path.append", paths);
        } else if switch.starts_with("-Xrun") || ["-javaagent", "-agentlib", "-agentpath"].contains(&switch) {
            return Err(OptionError::Unsupported { feature: "agents and debuggers", option: option.to_owned() });
        } else if !(hotspot::is_harmless_option(switch) || (self.ignore_unrecognized && option.starts_with("-X"))) {
            return Err(OptionError::Unrecognized(option.to_owned()));
        }
        Ok(())
    }

    /// `flag` is what follows `-XX:`.
    fn apply_flag(&mut self, flag: &str, option: &str) -> Result<(), OptionError> {
        let on = flag.starts_with('+');
        let (name, value) = flag.split_once('=').unzip();
        match (flag.strip_prefix(['+', '-']).or(name).unwrap_or(flag), value) {
            (name, None) if name == flag => return Err(OptionError::Unrecognized(option.to_owned())),
            ("PacketClock", None) => self.packet_clock = on,
            ("PrintCompilation", None) => self.tiering.print_compilation = on,
            ("VerifyJit", None) => self.jit.verify = on,
            ("StressDeopt", None) => self.jit.stress_deopt = on,
            ("StressGC", None) => self.stress_gc = on,
            ("ZapRegisters", None) => self.jit.zap_registers = on,
            ("UseHVX", None) => self.jit.use_hvx = on,
            ("PrintEscapeAnalysis", None) => self.jit.print_escape_analysis = on,
            ("PrintVectorization", None) => self.jit.print_vectorization = on,
            ("PrintGraphs", Some(methods)) => self.jit.print_graphs = Some(methods.to_owned()),
            ("DumpCode", Some(path)) => self.reports.code_file = Some(path.into()),
            ("CompileThreshold", Some(calls)) => {
                self.tiering.compile_threshold = Some(calls.parse().map_err(|_| invalid("number of calls", option))?);
            }
            ("BackgroundCompilation", None) => self.batch = !on,
            ("PrintGC", None) => self.verbose_gc = on,
            ("ReduceSignalUsage", None) => self.reduce_signals = on,
            ("IgnoreUnrecognizedVMOptions", None) => self.ignore_unrecognized = on,
            ("StatsFile", Some(path)) => self.reports.statistics_file = Some(path.into()),
            ("DisablePass", Some(names)) => self.jit.disabled_passes.extend(names.split(',').map(str::to_owned)),
            ("MaxHeapSize", Some(size)) => self.set_size("-Xmx", size, option)?,
            ("InitialHeapSize", Some(size)) => self.set_size("-Xms", size, option)?,
            ("ThreadStackSize", Some(kilobytes)) => self.set_size("-Xss", &format!("{kilobytes}k"), option)?,
            ("MaxDirectMemorySize", Some(size)) => {
                let bytes = parse_size(size).ok_or_else(|| invalid("direct memory size", option))?;
                self.set_property("sun.nio.MaxDirectMemorySize", &bytes.to_string());
            }
            (name, _) if self.ignore_unrecognized || hotspot::is_tuning_flag(name) => {}
            _ => return Err(OptionError::Unrecognized(option.to_owned())),
        }
        Ok(())
    }

    fn set_size(&mut self, name: &str, size: &str, option: &str) -> Result<(), OptionError> {
        let (what, setting) = match name {
            "-Xmx" => ("maximum heap size", &mut self.max_heap_bytes),
            "-Xms" => ("initial heap size", &mut self.initial_heap_bytes),
            _ => ("thread stack size", &mut self.stack_bytes),
        };
        // As in `java`, zero asks for the default, except as a maximum.
        let bytes =
            parse_size(size).filter(|&bytes| bytes != 0 || name != "-Xmx").ok_or_else(|| invalid(what, option))?;
        *setting = Some(bytes).filter(|&bytes| bytes != 0);
        Ok(())
    }
}

fn invalid(what: &'static str, option: &str) -> OptionError {
    OptionError::Invalid { what, option: option.to_owned() }
}

/// A number of bytes with an optional unit: `k`, `m`, `g` or `t`, in either case.
fn parse_size(text: &str) -> Option<u64> {
    let (digits, unit) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()));
    let power = ["", "k", "m", "g", "t"].iter().position(|known| unit.eq_ignore_ascii_case(known))?;
    digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
}
