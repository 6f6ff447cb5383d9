//! The natives of `java.util.zip`, on zlib's interface as `zlib-rs` implements it.
//!
//! Arrays are used in place: nothing here can collect while it holds their addresses.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::sync::Arc;

use basalt_core::{Error, Local, Natives, Result, Thread, exception};
use basalt_layout::object::ELEMENTS_OFFSET;
use basalt_runtime::os::memory::pointer;
use libz_rs_sys::{self as zlib, Z_BUF_ERROR, Z_DATA_ERROR, Z_MEM_ERROR, Z_NEED_DICT, Z_OK, Z_STREAM_END, z_stream};
use parking_lot::Mutex;

use crate::Host;
use crate::arguments::Address;
use crate::objects::Objects;

const WINDOW_BITS: i32 = 15;
const MEMORY_LEVEL: i32 = 8;

/// Registers the four natives that differ in whether their input and output are arrays or direct buffers.
macro_rules! for_each_memory {
    ($class:expr, $verb:literal, $step:ident $(, $more:ident)*) => {{
        let class = $class;
        for_each_memory!(@one class, $verb, "BytesBytes", $step, (from start count), (to at room) $(, $more)*);
        for_each_memory!(@one class, $verb, "BytesBuffer", $step, (from start count), (to room) $(, $more)*);
        for_each_memory!(@one class, $verb, "BufferBytes", $step, (from count), (to at room) $(, $more)*);
        for_each_memory!(@one class, $verb, "BufferBuffer", $step, (from count), (to room) $(, $more)*);
        class
    }};
    (@one $class:ident, $verb:literal, $ending:literal, $step:ident,
        ($($input:ident)*), ($($output:ident)*) $(, $more:ident)*) => {
        $class.method(
            concat!($verb, $ending),
            |thread: &mut Thread, this, stream, $($input,)* $($output,)* $($more),*| {
                let input = for_each_memory!(@span thread $($input)*);
                let output = for_each_memory!(@span thread $($output)*);
                $step(thread, this, stream, input, output $(, $more)*)
            },
        )
    };
    (@span $thread:ident $array:ident $start:ident $count:ident) => { Span::array($thread, $array, $start, $count)? };
    (@span $thread:ident $address:ident $count:ident) => { Span::native($address, 0, $count) };
}

pub fn register(natives: &mut Natives) {
    for_each_memory!(natives.class("java/util/zip/Inflater"), "inflate", inflate)
        .no_op("initIDs")
        .method("init", |thread: &mut Thread, raw: bool| Stream::create(thread, None, raw));
    for_each_memory!(natives.class("java/util/zip/Deflater"), "deflate", deflate, flush, parameters).method(
        "init",
        |thread: &mut Thread, level: i32, strategy: i32, raw: bool| {
            Stream::create(thread, Some((level, strategy)), raw)
        },
    );
    for class in ["java/util/zip/Inflater", "java/util/zip/Deflater"] {
        natives
            .class(class)
            .method("setDictionary", |thread: &mut Thread, stream, array, start, count| {
                Stream::of(thread, stream)?.lock().set_dictionary(Span::array(thread, array, start, count)?)
            })
            .method("setDictionaryBuffer", |thread: &mut Thread, stream, address, count| {
                Stream::of(thread, stream)?.lock().set_dictionary(Span::native(address, 0, count))
            })
            .method("getAdler", |thread: &mut Thread, stream| Ok(Stream::of(thread, stream)?.lock().state.adler as i32))
            .method("reset", |thread: &mut Thread, stream| Stream::of(thread, stream)?.lock().reset())
            .method("end", |thread: &mut Thread, stream: i64| {
                Host::of(thread).release(stream);
                Ok(())
            });
    }
    register_checksum(natives, "java/util/zip/CRC32", ["updateBytes0", "updateByteBuffer0"], zlib::crc32);
    register_checksum(natives, "java/util/zip/Adler32", ["updateBytes", "updateByteBuffer"], zlib::adler32);
}

type Checksum = unsafe extern "C" fn(zlib::uLong, *const u8, zlib::uInt) -> zlib::uLong;

fn register_checksum(natives: &mut Natives, class: &'static str, names: [&'static str; 2], checksum: Checksum) {
    // SAFETY: a span is readable for its length.
    let update = move |sum: i32, span: Span| Ok(unsafe { checksum(sum as u32 as _, span.start, span.length) } as i32);
    natives
        .class(class)
        .method("update", move |_: &mut Thread, sum, byte: i32| {
            update(sum, Span { start: &mut (byte as u8), length: 1, heap: PhantomData })
        })
        .method(names[0], move |thread: &mut Thread, sum, array, start, count| {
            update(sum, Span::array(thread, array, start, count)?)
        })
        .method(names[1], move |_: &mut Thread, sum, address, start, count| {
            update(sum, Span::native(address, start, count))
        });
}

/// Bytes that can be read and written for as long as the thread is borrowed.
#[derive(Clone, Copy)]
struct Span<'t> {
    start: *mut u8,
    length: u32,
    heap: PhantomData<&'t Thread>,
}

impl<'t> Span<'t> {
    fn array(thread: &'t Thread, array: Local, start: i32, count: i32) -> Result<Self> {
        if start < 0 || count < 0 || start as u32 + count as u32 > thread.array::<i8>(array).len() {
            return Err(Error::without_message(exception::ARRAY_INDEX));
        }
        let start = pointer(thread.get(array).address() + ELEMENTS_OFFSET + start as u32);
        Ok(Span { start, length: count as u32, heap: PhantomData })
    }

    fn native(address: Address, start: i32, count: i32) -> Self {
        Span { start: address.pointer::<u8>().wrapping_add(start as usize), length: count as u32, heap: PhantomData }
    }
}

struct Stream {
    /// Boxed, because zlib's state points back to it.
    state: Box<z_stream>,
    compresses: bool,
}

// SAFETY: zlib's state belongs to no thread, and the pointers to input and output are set anew for each call.
unsafe impl Send for Stream {}

impl Stream {
    /// A stream that compresses has a level and a strategy. A raw one has no header or checksum.
    fn create(thread: &Thread, compression: Option<(i32, i32)>, raw: bool) -> Result<i64> {
        let mut stream = Stream { state: Box::default(), compresses: compression.is_some() };
        let (state, window) = (&mut *stream.state, if raw { -WINDOW_BITS } else { WINDOW_BITS });
        let (version, size) = (zlib::zlibVersion(), size_of::<z_stream>() as i32);
        // SAFETY: the state is new and stays in its box, and the version and size are the library's own.
        let code = unsafe {
            match compression {
                Some((level, strategy)) => {
                    zlib::deflateInit2_(state, level, zlib::Z_DEFLATED, window, MEMORY_LEVEL, strategy, version, size)
                }
                None => zlib::inflateInit2_(state, window, version, size),
            }
        };
        stream.check(code, exception::ILLEGAL_ARGUMENT).map(|()| Host::of(thread).keep(stream))
    }

    fn of(thread: &Thread, handle: i64) -> Result<Arc<Mutex<Stream>>> {
        Host::of(thread).kept(handle)
    }

    fn check(&self, code: i32, class: &'static str) -> Result<()> {
        match code {
            Z_OK => Ok(()),
            Z_MEM_ERROR => Err(Error::without_message(exception::OUT_OF_MEMORY)),
            _ if self.state.msg.is_null() => Err(Error::without_message(class)),
            // SAFETY: zlib's messages are static, terminated strings.
            _ => Err(Error::new(class, unsafe { CStr::from_ptr(self.state.msg) }.to_string_lossy())),
        }
    }

    fn set_dictionary(&mut self, dictionary: Span) -> Result<()> {
        let set = if self.compresses { zlib::deflateSetDictionary } else { zlib::inflateSetDictionary };
        // SAFETY: the state was initialized for this direction, and a span is readable for its length.
        let code = unsafe { set(&mut *self.state, dictionary.start, dictionary.length) };
        self.check(code, exception::ILLEGAL_ARGUMENT)
    }

    fn reset(&mut self) -> Result<()> {
        let reset = if self.compresses { zlib::deflateReset } else { zlib::inflateReset };
        // SAFETY: the state was initialized for this direction.
        let code = unsafe { reset(&mut *self.state) };
        self.check(code, exception::INTERNAL)
    }

    /// Gives the code of `step`, and how many bytes it read and wrote.
    fn run(&mut self, input: Span, output: Span, step: impl FnOnce(&mut z_stream) -> i32) -> (i32, u32, u32) {
        let state = &mut *self.state;
        (state.next_in, state.avail_in) = (input.start, input.length);
        (state.next_out, state.avail_out) = (output.start, output.length);
        (step(state), input.length - state.avail_in, output.length - state.avail_out)
    }
}

/// The result as `Inflater` and `Deflater` unpack it. The flag asks for a dictionary, or to set the parameters again.
fn pack(read: u32, written: u32, finished: bool, flag: bool) -> i64 {
    i64::from(read) | i64::from(written) << 31 | i64::from(finished) << 62 | i64::from(flag) << 63
}

fn inflate(thread: &Thread, inflater: Local, handle: i64, input: Span, output: Span) -> Result<i64> {
    let stream = Stream::of(thread, handle)?;
    let mut stream = stream.lock();
    // SAFETY: `Inflater` made this state, and `run` points it at two valid spans.
    let (code, read, written) = stream.run(input, output, |state| unsafe { zlib::inflate(state, zlib::Z_SYNC_FLUSH) });
    if code == Z_DATA_ERROR {
        thread.set_field(inflater, "inputConsumed", read as i32)?;
        thread.set_field(inflater, "outputConsumed", written as i32)?;
        stream.check(code, "java/util/zip/DataFormatException")?;
    } else if !matches!(code, Z_STREAM_END | Z_NEED_DICT | Z_BUF_ERROR) {
        stream.check(code, exception::INTERNAL)?;
    }
    Ok(pack(read, written, code == Z_STREAM_END, code == Z_NEED_DICT))
}

/// If bit 0 of `parameters` is set, the call only changes to the strategy in the next two bits and the level above.
fn deflate(
    thread: &Thread,
    _: Local,
    handle: i64,
    input: Span,
    output: Span,
    flush: i32,
    parameters: i32,
) -> Result<i64> {
    let (stream, changes) = (Stream::of(thread, handle)?, parameters & 1 != 0);
    let mut stream = stream.lock();
    // SAFETY: `Deflater` made this state, and `run` points it at two valid spans.
    let (code, read, written) = stream.run(input, output, |state| unsafe {
        if changes {
            zlib::deflateParams(state, parameters >> 3, parameters >> 1 & 3)
        } else {
            zlib::deflate(state, flush)
        }
    });
    if !matches!(code, Z_STREAM_END | Z_BUF_ERROR) {
        stream.check(code, exception::INTERNAL)?;
    }
    Ok(pack(read, written, code == Z_STREAM_END, changes && code == Z_BUF_ERROR))
}
