use super::*;

fn parse(options: &str) -> Result<Options, OptionError> {
    let mut parsed = Options::default();
    options.split(' ').try_for_each(|option| parsed.apply(option)).map(|()| parsed)
}

#[test]
fn sizes_take_units_and_the_last_one_wins() {
    let options = parse("-Xmx1G -XX:MaxHeapSize=16m -Xss512K -Xms0").unwrap();
    assert_eq!(options.max_heap_bytes, Some(16 << 20));
    assert_eq!((options.stack_bytes, options.initial_heap_bytes), (Some(512 << 10), None));
    for bad in ["-Xmx", "-Xmx0", "-Xmx1.5g", "-Xmx-1", "-Xmx16mb", "-Xmx99999999999t"] {
        assert_eq!(parse(bad).unwrap_err().to_string(), format!("Invalid maximum heap size: {bad}"));
    }
}

#[test]
fn repeated_module_options_are_numbered() {
    let options = parse("--add-opens=a/b=c --module-path=x --add-opens=d/e=f --module-path=y -Dk=v=w -Dflag").unwrap();
    let keys = ["jdk.module.addopens.0", "jdk.module.addopens.1", "jdk.module.path", "k", "flag"];
    assert_eq!(keys.map(|key| options.property(key).unwrap()), ["a/b=c", "d/e=f", "y", "v=w", ""]);
}

#[test]
fn tuning_flags_pass_but_misspellings_do_not() {
    assert!(parse("-server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -Xshare:off -XX:+PacketClock").unwrap().packet_clock);
    for bad in ["-XX:+PacketClok", "-XX:PacketClock", "-XX:+StatsFile", "-Xfoo", "--add-opens", "-eager"] {
        assert_eq!(parse(bad).unwrap_err(), OptionError::Unrecognized(bad.to_owned()));
    }
    assert!(matches!(parse("-javaagent:a.jar"), Err(OptionError::Unsupported { .. })));
}
