//! `-XX:StatsFile`.

use std::path::PathBuf;

use basalt::Statistics;

pub fn file_in(options: &[String]) -> Option<PathBuf> {
    options.iter().rev().find_map(|option| option.strip_prefix("-XX:StatsFile=")).map(PathBuf::from)
}

pub fn to_json(statistics: &Statistics) -> String {
    macro_rules! members {
        ($($name:ident)*) => { [$(format!("  \"{}\": {}", stringify!($name), statistics.$name)),*] };
    }
    let members = members!(
        packets compiler_packets gc_packets max_pause_packets allocated_bytes
        methods_compiled bytecodes_compiled bailouts deoptimizations code_bytes
    );
    format!("{{\n{}\n}}\n", members.join(",\n"))
}
