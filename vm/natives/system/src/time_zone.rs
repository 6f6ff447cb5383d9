//! The natives of `java.util.TimeZone`.

use basalt_core::{Local, Natives, Thread};
use basalt_runtime::os::machine;

pub fn register(natives: &mut Natives) {
    natives
        .class("java/util/TimeZone")
        .method("getSystemTimeZoneID", |thread: &mut Thread, _java_home: Option<Local>| {
            machine::time_zone_name().map(|name| thread.new_string(&name)).transpose()
        })
        .method("getSystemGMTOffsetID", |thread: &mut Thread| {
            thread.new_string(&offset_id(machine::time_zone_offset()))
        });
}

fn offset_id(seconds: i64) -> String {
    let (sign, minutes) = (if seconds < 0 { '-' } else { '+' }, seconds.abs() / 60);
    if minutes == 0 { "GMT".to_owned() } else { format!("GMT{sign}{:02}:{:02}", minutes / 60, minutes % 60) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn offsets_are_spelt_as_custom_ids() {
        assert_eq!([0, 19_800, -1800].map(super::offset_id), ["GMT", "GMT+05:30", "GMT-00:30"]);
    }
}
