//! Calls in both directions, fields, arrays and lent memory.

use std::cell::Cell;
use std::io::Read;
use std::process::Command;

use basalt::{Env, Error, Object, Result, Vm};

use crate::{CLASSES, call, guest, thrown, with_guest};

#[test]
fn values_cross_with_their_types() -> Result<()> {
    with_guest(guest(), |_, env| {
        let arguments = (true, -2i8, 65_535u16, -4i16, 5, 1i64 << 40, 0.5f32, 0.25);
        assert_eq!(call::<f64>(env, "mix", arguments)?, 65_535.75 + (1u64 << 40) as f64);

        let ada = env.constructor("Guest")?.call(env, ("Ada".to_owned(),))?;
        env.static_method::<(), ()>("java/lang/System", "gc")?.call(env, ())?;
        let greet = env.method::<(String,), String>("Base", "greet")?;
        assert_eq!(greet.call(env, &ada, ("Zoë 😀".to_owned(),))?, "Ada greets Zoë 😀");

        assert!(env.field::<Option<Object>>(&ada, "note")?.is_none());
        let text: Object = env.convert("text".to_owned())?;
        env.set_field(&ada, "note", text.clone())?;
        let note = env.field(&ada, "note")?;
        assert!(env.is_same(&text, &note)?);
        env.set_static_field("Guest", "counter", 41)?;
        assert_eq!(call::<i32>(env, "count", ())?, 42);

        let (numbers, mut tail): (Object, _) = (env.convert(vec![1i16, 2, 3])?, [0i16; 2]);
        env.write_array(&numbers, 2, &[9i16])?;
        env.read_array(&numbers, 1, &mut tail)?;
        assert_eq!((tail, env.array_length(&numbers)?), ([2, 9], 3));
        let texts = env.new_array("java/lang/String", 1)?;
        env.set_element(&texts, 0, text)?;
        assert_eq!(env.element::<String>(&texts, 0)?, "text");
        Ok(())
    })
}

#[test]
fn misuse_is_an_error() -> Result<()> {
    with_guest(guest(), |_, env| {
        let is_mismatch = |outcome: Result<()>| matches!(outcome, Err(Error::Mismatch(_)));
        assert_eq!(thrown(env.class("Missing")), "java.lang.ClassNotFoundException");
        assert_eq!(thrown(call::<i64>(env, "divide", (1, 2))), "java.lang.NoSuchMethodError");
        let ada = env.constructor("Guest")?.call(env, ("Ada".to_owned(),))?;
        let (numbers, texts): (Object, _) = (env.convert(vec![1])?, env.new_array("java/lang/String", 1)?);
        assert!(is_mismatch(call(env, "negate", (ada.clone(),))));
        assert!(is_mismatch(env.method::<(), i32>("java/lang/String", "length")?.call(env, &ada, ()).map(drop)));
        assert!(is_mismatch(env.set_field(&ada, "note", ada.clone())));
        assert!(is_mismatch(env.set_field(&ada, "name", "final".to_owned())));
        assert!(is_mismatch(env.set_element(&texts, 0, ada.clone())));
        assert!(is_mismatch(env.write_array(&numbers, 1, &[0])) && is_mismatch(env.write_array(&numbers, 0, &[0i64])));

        let count = env.static_method::<(), i32>("Guest", "count")?;
        let other = guest().build()?;
        let mut other = other.attach()?;
        assert!(is_mismatch(count.call(&mut other, ()).map(drop)));
        assert!(is_mismatch(other.field::<String>(&ada, "name").map(drop)));
        Ok(())
    })
}

#[test]
fn closures_are_native_methods() -> Result<()> {
    let sample = |env: &mut Env, channel: i32| match channel {
        0 => Err(env.exception("java/io/IOException", "no such channel")),
        1 => panic!("a bug in the host"),
        _ => call::<i32>(env, "divide", (100, channel - 2)),
    };
    let builder = guest()
        .native("Guest", "sample", sample)
        .native("Guest", "label", |_: &mut Env, value: String| format!("<{value}>"))
        .native("Guest", "forge", |_: &mut Env| "not a guest".to_owned())
        .native("Guest", "describe", |env: &mut Env, this: Object| env.field::<String>(&this, "name"));
    with_guest(builder, |_, env| {
        let replies = (0..4).map(|channel| call(env, "callHost", (channel,))).collect::<Result<Vec<String>>>()?;
        let expected = [
            "java.io.IOException: no such channel",
            "java.lang.Error: the host panicked: a bug in the host",
            "java.lang.ArithmeticException: / by zero",
            "got 100",
        ];
        assert_eq!(replies, expected);
        let (ada, text): (_, Object) =
            (env.constructor("Guest")?.call(env, ("Ada".to_owned(),))?, env.convert("x".to_owned())?);
        assert_eq!(env.method::<(), String>("Guest", "describe")?.call(env, &ada, ())?, "Ada");
        assert_eq!(call::<String>(env, "label", (text,))?, "<x>");
        assert_eq!(thrown(call::<String>(env, "label", (ada,))), "java.lang.IllegalArgumentException");
        assert_eq!(thrown(call::<Object>(env, "forge", ())), "java.lang.IllegalArgumentException");
        Ok(())
    })
}

#[test]
fn lent_memory_is_shared_and_then_taken_back() -> Result<()> {
    with_guest(guest(), |_, env| {
        let mut bytes = [1, 2, 3];
        let cells = Cell::from_mut(&mut bytes[..]).as_slice_of_cells();
        env.with_buffer(cells, |env, buffer| call::<()>(env, "negate", (buffer.clone(),)))?;
        assert_eq!(bytes, [255, 254, 253]);
        assert_eq!(thrown(call::<i8>(env, "peek", ())), "java.lang.IllegalStateException");
        Ok(())
    })
}

#[test]
fn threads_share_a_vm() -> Result<()> {
    with_guest(guest(), |vm, env| {
        let count = env.static_method::<(), i32>("Guest", "count")?;
        let work = || vm.attach().and_then(|mut env| (0..1000).try_for_each(|_| count.call(&mut env, ()).map(drop)));
        std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(work)).into_iter().try_for_each(|done| done.join().unwrap())
        })?;
        assert_eq!(env.static_field::<i32>("Guest", "counter")?, 4000);
        Ok(())
    })
}

#[test]
fn classes_jars_and_streams_can_be_in_memory() -> Result<()> {
    let _shared = crate::share_process();
    let jar = Command::new("jar").args(["--create", "-C"]).arg(&*CLASSES).arg(".").output()?.stdout;
    let class = |name| std::fs::read(CLASSES.join(name));
    for builder in [Vm::builder().jar(&jar), Vm::builder().class(class("Guest.class")?).class(class("Base.class")?)] {
        let ((mut output, sink), mut text) = (std::io::pipe()?, String::new());
        builder.stdin(&b"quiet"[..]).stdout(sink).run(|_, mut env| call::<()>(&mut env, "echo", ()))??;
        output.read_to_string(&mut text)?;
        assert_eq!(text, "QUIET");
    }
    Ok(())
}
