//! The decoder and the flow analyses, on hand-assembled code and on damaged input.

use basalt_classfile::flow::{Block, Blocks, Kinds, Liveness};
use basalt_classfile::{
    ClassFile, Code, ConstantPool, FormatError, Instruction, MethodDescriptor, Result, subroutines,
};
use basalt_layout::Kind;

/// The contents of a `Code` attribute with four locals and four stack slots.
fn code_attribute(bytes: &[u8], handlers: &[[u8; 3]]) -> Vec<u8> {
    let rows = handlers.iter().flat_map(|&[start, end, target]| [0, start, 0, end, 0, target, 0, 0]);
    let header = [0, 4, 0, 4, 0, 0, 0, bytes.len() as u8];
    [&header, bytes, &[0, handlers.len() as u8], &rows.collect::<Vec<_>>(), &[0, 0]].concat()
}

fn analyse(code: &Code) -> Result<(Blocks, Liveness, Kinds)> {
    let blocks = Blocks::new(code)?;
    let kinds = Kinds::new(code, &ConstantPool::default(), &blocks, &MethodDescriptor::parse(b"(I)V")?, true)?;
    let liveness = Liveness::new(code, &blocks)?;
    Ok((blocks, liveness, kinds))
}

// 0: lconst_0; lstore_1; 2: iinc 0 -1; iload_0; 6: ifne 2; 9: return; 10: pop; lload_1; pop2; return
const LOOP: &[u8] = &[0x09, 0x40, 0x84, 0, 0xff, 0x1a, 0x9a, 0xff, 0xfc, 0xb1, 0x57, 0x1f, 0x58, 0xb1];

// Local 1 is an int at one call of the subroutine and a reference at the other.
// 0: iconst_0; istore_1; jsr 11; 5: aconst_null; astore_1; jsr 11; 10: return; 11: astore_2; ret 2
const SUBROUTINE: &[u8] = &[0x03, 0x3c, 0xa8, 0, 9, 0x01, 0x4c, 0xa8, 0, 4, 0xb1, 0x4d, 0xa9, 2];

#[test]
fn a_handler_keeps_its_locals_live_in_a_loop() {
    let attribute = code_attribute(LOOP, &[[2, 9, 10]]);
    let code = Code::parse(&attribute).unwrap();
    let (blocks, liveness, kinds) = analyse(&code).unwrap();
    assert_eq!(blocks.successors(Block(1)), [Block(2), Block(1)]);
    assert_eq!(blocks.reverse_postorder(), [0, 1, 2, 3].map(Block));
    assert!(blocks.is_loop_header(Block(1)) && !blocks.is_loop_header(Block(3)));
    let live = |bci| liveness.before(&code, &blocks, bci).unwrap().iter().collect::<Vec<_>>();
    assert_eq!([live(0), live(6), live(9)], [vec![0], vec![0, 1], vec![]]);
    let frame = kinds.before(&code, &ConstantPool::default(), &blocks, 12).unwrap();
    assert_eq!(frame.locals[..], [Some(Kind::Int), Some(Kind::Long), None, None]);
    assert_eq!(frame.stack[..], [Some(Kind::Long), None]);
}

#[test]
fn each_call_of_a_subroutine_gets_its_own_kinds() {
    let pool = ConstantPool::default();
    let attribute = subroutines::inline(&Code::new(4, 4, SUBROUTINE), &pool).unwrap().unwrap();
    let code = Code::parse(&attribute).unwrap();
    let (blocks, _, kinds) = analyse(&code).unwrap();
    let entries = code.instructions().flatten().filter(|(_, found)| *found == Instruction::Store(Kind::Reference, 2));
    let seen: Vec<_> = entries.map(|(bci, _)| kinds.before(&code, &pool, &blocks, bci).unwrap().locals[1]).collect();
    assert_eq!(seen, [Some(Kind::Int), Some(Kind::Reference)]);
}

#[test]
fn switch_targets_are_absolute() {
    let bytes = [0, 0xaa, 0, 0, 0, 0, 0, 23, 0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0, 0];
    let Ok((Instruction::Switch(switch), 24)) = Code::new(1, 0, &bytes).decode(1) else { panic!("not a switch") };
    assert_eq!((switch.default, switch.cases().collect::<Vec<_>>()), (24, vec![(-1, 0), (0, 1)]));
}

#[test]
fn damaged_code_gives_errors_rather_than_panics() {
    let mut errors = 0;
    for original in [code_attribute(LOOP, &[[2, 9, 10]]), code_attribute(SUBROUTINE, &[[0, 5, 11]])] {
        for (position, value) in (0..original.len()).flat_map(|position| (0..=255).map(move |value| (position, value)))
        {
            let mut damaged = original.clone();
            damaged[position] = value;
            let outcome = Code::parse(&damaged).and_then(|code| {
                let inlined = subroutines::inline(&code, &ConstantPool::default())?;
                analyse(&inlined.as_deref().map_or(Ok(code), Code::parse)?)
            });
            errors += usize::from(outcome.is_err());
        }
    }
    assert!(errors > 5000, "{errors}");
}

#[test]
fn a_class_file_must_be_whole() {
    let pool = b"\0\x05\x01\0\x01A\x05\0\0\0\0\0\0\0\x07\x07\0\x01";
    let bytes = [b"\xca\xfe\xba\xbe\0\0\0\x45", &pool[..], b"\0\x01\0\x04\0\0\0\0\0\0\0\0\0\0"].concat();
    let class = ClassFile::parse(&bytes).unwrap();
    assert_eq!((class.name(), class.super_name()), (Ok(&b"A"[..]), Ok(None)));
    assert_eq!(class.pool.indices().collect::<Vec<_>>(), [1, 2, 4]);
    for length in 0..bytes.len() {
        assert_eq!(ClassFile::parse(&bytes[..length]).unwrap_err(), FormatError::Truncated);
    }
    assert_eq!(ClassFile::parse(&[&bytes[..], &[0]].concat()).unwrap_err(), FormatError::ExtraBytes);
}
