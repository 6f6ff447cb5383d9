//! Reads `java`'s command line: which options go to the VM, what to do, and the program's own arguments.

use std::collections::VecDeque;
use std::path::Path;

use basalt::MODULE_OPTIONS;

use crate::words::{self, Source};

const SOURCE_LAUNCHER: &str = "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher";

/// How the main class is named. The numbers are those that `sun.launcher.LauncherHelper` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaunchMode {
    Class = 1,
    Jar = 2,
    Module = 3,
    Source = 4,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    pub mode: LaunchMode,
    pub name: String,
    pub arguments: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Run(Program),
    Help(Stream),
    Version(Stream),
    ListModules,
    DescribeModule(String),
    /// Nothing was asked for.
    Usage,
}

#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    pub vm_options: Vec<String>,
    /// Lines for standard error about the variables that were used.
    pub notes: Vec<String>,
    pub show_version: Option<Stream>,
    /// The whole `-XshowSettings` option.
    pub show_settings: Option<String>,
    pub dry_run: bool,
    class_path: Option<String>,
    is_source: bool,
}

impl CommandLine {
    /// `variable` looks up an environment variable. An error is the message to print.
    pub fn parse(
        arguments: Vec<String>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<(CommandLine, Action), String> {
        let mut line = CommandLine { class_path: variable("CLASSPATH"), ..CommandLine::default() };
        let mut options_in = |name, note| {
            let Some(text) = variable(name).filter(|text| !text.is_empty()) else { return Ok(Vec::new()) };
            line.notes.push(format!("{note} {name}: {text}"));
            words::split(&text, Source::Variable)
                .ok_or_else(|| format!("Unmatched quote in environment variable {name}"))
        };
        let launcher_options = options_in("JDK_JAVA_OPTIONS", "NOTE: Picked up")?;
        let (first, last) = (options_in("JAVA_TOOL_OPTIONS", "Picked up")?, options_in("_JAVA_OPTIONS", "Picked up")?);
        line.vm_options = first;
        let action = line.read(Arguments::new(launcher_options.into_iter().chain(arguments)))?;
        line.vm_options.extend(last);
        Ok((line, action))
    }

    fn read(&mut self, mut arguments: Arguments) -> Result<Action, String> {
        let (mut mode, mut listing) = (LaunchMode::Class, None);
        let name = loop {
            let Some(argument) = arguments.next()? else { return Ok(listing.unwrap_or(Action::Usage)) };
            let (option, attached) = match argument.split_once('=') {
                Some((option, value)) if option.starts_with("--") => (option, Some(value.to_owned())),
                _ => (argument.as_str(), None),
            };
            let value = |what| match attached {
                Some(value) => Ok(value),
                None => arguments.next()?.ok_or_else(|| format!("{option} requires {what}")),
            };
            match option {
                "-h" | "-help" | "-?" | "-X" => return Ok(Action::Help(Stream::Error)),
                "--help" | "--help-extra" => return Ok(Action::Help(Stream::Output)),
                "-version" => return Ok(Action::Version(Stream::Error)),
                "--version" => return Ok(Action::Version(Stream::Output)),
                "-showversion" => self.show_version = Some(Stream::Error),
                "--show-version" => self.show_version = Some(Stream::Output),
                "--list-modules" => listing = Some(Action::ListModules),
                "-d" | "--describe-module" => listing = Some(Action::DescribeModule(value("module name")?)),
                "--dry-run" => self.dry_run = true,
                "--disable-@files" => arguments.expand_files = false,
                "-cp" | "-classpath" | "--class-path" => self.class_path = Some(value("class path specification")?),
                "-p" => self.vm_options.push(format!("--module-path={}", value("module path specification")?)),
                "--source" => {
                    self.vm_options.push(format!("-Djdk.internal.javac.source={}", value("source version")?));
                    self.is_source = true;
                }
                "-jar" => mode = LaunchMode::Jar,
                "-m" | "--module" => {
                    mode = LaunchMode::Module;
                    break value("module id")?;
                }
                _ if MODULE_OPTIONS.iter().any(|&(known, _)| known == option) => {
                    self.vm_options.push(format!("{option}={}", value("a value")?));
                }
                _ if option.starts_with("-XshowSettings") => self.show_settings = Some(argument),
                _ if option.starts_with("-Djava.class.path=") => {
                    self.class_path = option.split_once('=').map(|(_, paths)| paths.to_owned());
                }
                _ if option.starts_with('-') => self.vm_options.push(argument),
                _ => break argument,
            }
        };
        let program = self.program(mode, name, arguments.rest());
        Ok(listing.unwrap_or(Action::Run(program)))
    }

    /// Settles the launch mode, and adds the properties that go with it.
    fn program(&mut self, mut mode: LaunchMode, mut name: String, mut arguments: Vec<String>) -> Program {
        if mode == LaunchMode::Class && (self.is_source || name.ends_with(".java") && Path::new(&name).exists()) {
            mode = LaunchMode::Source;
            arguments.insert(0, std::mem::replace(&mut name, SOURCE_LAUNCHER.to_owned()));
            self.vm_options.push("--add-modules=ALL-DEFAULT".to_owned());
        }
        let class_path = match (mode, &self.class_path) {
            (LaunchMode::Jar, _) => name.clone(),
            (_, Some(paths)) => paths.split(':').flat_map(expand_wildcard).collect::<Vec<_>>().join(":"),
            (_, None) => String::new(),
        };
        let command = [std::slice::from_ref(&name), &arguments].concat().join(" ");
        let mut set = |key, value: &str| self.vm_options.push(format!("-D{key}={value}"));
        set("java.class.path", &class_path);
        set("sun.java.command", &command);
        set("sun.java.launcher", "SUN_STANDARD");
        if mode == LaunchMode::Module {
            set("jdk.module.main", name.split_once('/').map_or(&name, |(module, _)| module));
        }
        Program { mode, name, arguments }
    }
}

/// `folder/*` stands for the jars in the folder, here in the order of their names.
fn expand_wildcard(entry: &str) -> Vec<String> {
    let folder = entry.strip_suffix('*').filter(|folder| folder.is_empty() || folder.ends_with('/'));
    let Some(folder) = folder.filter(|_| !Path::new(entry).exists()) else { return vec![entry.to_owned()] };
    let names = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten().map(|file| file.file_name());
    let is_jar = |path: &String| path.ends_with(".jar") || path.ends_with(".JAR");
    let mut jars: Vec<_> = names.map(|name| format!("{folder}{}", name.display())).filter(is_jar).collect();
    jars.sort();
    // An empty entry would mean the current folder.
    if jars.is_empty() { vec![entry.to_owned()] } else { jars }
}

/// The arguments still to be read. `@file` is expanded up to the main class, but not inside another file.
struct Arguments {
    from_file: VecDeque<String>,
    given: VecDeque<String>,
    expand_files: bool,
}

impl Arguments {
    fn new(given: impl Iterator<Item = String>) -> Self {
        Arguments { from_file: VecDeque::new(), given: given.collect(), expand_files: true }
    }

    fn next(&mut self) -> Result<Option<String>, String> {
        while self.from_file.is_empty() {
            let Some(argument) = self.given.pop_front() else { return Ok(None) };
            match argument.strip_prefix('@').filter(|path| self.expand_files && !path.is_empty()) {
                None => return Ok(Some(argument)),
                Some(escaped) if escaped.starts_with('@') => return Ok(Some(escaped.to_owned())),
                Some(path) => {
                    let bytes = std::fs::read(path).map_err(|error| format!("could not open `{path}': {error}"))?;
                    let text = String::from_utf8_lossy(&bytes);
                    let words = words::split(text.trim_start_matches('\u{feff}'), Source::ArgumentFile);
                    self.from_file = words.unwrap_or_default().into();
                }
            }
        }
        Ok(self.from_file.pop_front())
    }

    fn rest(self) -> Vec<String> {
        self.from_file.into_iter().chain(self.given).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<(CommandLine, Action), String> {
        let variable = |name: &str| match name {
            "CLASSPATH" => Some("from-variable".to_owned()),
            "JAVA_TOOL_OPTIONS" => Some("-Xss1m".to_owned()),
            _ => None,
        };
        CommandLine::parse(line.split(' ').map(str::to_owned).collect(), variable)
    }

    #[test]
    fn what_follows_the_main_class_belongs_to_the_program() {
        let (line, action) = parse("--add-opens a/b=c Main -version @file").unwrap();
        let arguments = vec!["-version".to_owned(), "@file".to_owned()];
        assert_eq!(action, Action::Run(Program { mode: LaunchMode::Class, name: "Main".to_owned(), arguments }));
        assert_eq!(line.vm_options[..3], ["-Xss1m", "--add-opens=a/b=c", "-Djava.class.path=from-variable"]);
    }

    #[test]
    fn a_jar_replaces_the_class_path() {
        let (line, _) = parse("-cp other -jar -ea app.jar").unwrap();
        assert_eq!(line.vm_options[1..3], ["-ea", "-Djava.class.path=app.jar"]);
    }

    #[test]
    fn a_missing_value_is_named() {
        assert_eq!(parse("-cp").unwrap_err(), "-cp requires class path specification");
    }
}
