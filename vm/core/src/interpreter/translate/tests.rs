use basalt_classfile::{Code, ConstantPool};

use super::{Form, Op, Source, Word, translate};

const ILOAD_0: u8 = 0x1a;
const ILOAD_1: u8 = 0x1b;
const ALOAD_0: u8 = 0x2a;
const ISTORE_0: u8 = 0x3b;
const ISTORE_1: u8 = 0x3c;
const ICONST_5: u8 = 0x08;
const IADD: u8 = 0x60;
const IINC: u8 = 0x84;
const IF_ICMPGE: u8 = 0xa2;
const GOTO: u8 = 0xa7;
const IRETURN: u8 = 0xac;
const RETURN: u8 = 0xb1;
const ARRAYLENGTH: u8 = 0xbe;

/// Each word up to the return, with the operands that are absent before it. The method has two locals.
fn words(bytes: &[u8], form: Form) -> Vec<(Word, u16)> {
    let pool = ConstantPool::default();
    let source =
        Source { code: Code::new(4, 2, bytes), pool: &pool, is_synchronized: false, result: None, profile: None };
    let translation = translate(source, form).unwrap();
    let addresses = (0..).map(|index| translation.start().wrapping_add(index));
    // SAFETY: an address with an origin is in the translation.
    addresses
        .map_while(|address| translation.origin(address).map(|origin| (unsafe { Word::at(address) }, origin.absent)))
        .collect()
}

#[track_caller]
fn assert_translates(bytes: &[u8], form: Form, expected: &[Word]) {
    let actual: Vec<u64> = words(bytes, form).iter().map(|(word, _)| word.to_bits()).collect();
    assert_eq!(actual, expected.iter().map(|word| word.to_bits()).collect::<Vec<_>>());
}

#[test]
fn loads_constants_and_stores_fold_into_one_word() {
    let expected = [Word::new(Op::IntAddSmall, 1, 0, 0).with_c(5), Word::new(Op::Return, 0, 0, 0)];
    assert_translates(&[ICONST_5, ILOAD_0, IADD, ISTORE_1, RETURN], Form::Cold, &expected);
}

#[test]
fn a_loaded_local_is_saved_before_it_is_overwritten() {
    let expected = [
        Word::new(Op::Move, 2, 0, 0),
        Word::new(Op::Move, 0, 1, 0),
        Word::new(Op::Move, 1, 2, 0),
        Word::new(Op::Return, 0, 0, 0),
    ];
    assert_translates(&[ILOAD_0, ILOAD_1, ISTORE_0, ISTORE_1, RETURN], Form::Cold, &expected);
}

#[test]
fn an_unfolded_translation_keeps_each_operand_in_its_slot() {
    let expected = [Word::new(Op::Move, 2, 1, 0), Word::new(Op::ReturnValue, 2, 0, 0)];
    assert_translates(&[ILOAD_1, IRETURN], Form::Unfolded, &expected);
}

#[test]
fn a_word_lists_the_operands_that_its_bytecode_found_absent() {
    let words = words(&[ALOAD_0, ALOAD_0, ARRAYLENGTH, IRETURN], Form::Cold);
    assert_eq!(words.iter().map(|&(_, absent)| absent).collect::<Vec<_>>(), [0b11, 0b01]);
}

#[test]
fn a_counted_loop_steps_and_tests_in_one_word() {
    let bytes = [ILOAD_0, ILOAD_1, IF_ICMPGE, 0, 9, IINC, 0, 1, GOTO, 0xff, 0xf8, RETURN];
    let expected = [
        Word::new(Op::IfLessOrEqual, 1, 0, 0).with_c(3),
        Word::new(Op::StepIfLess, 0, 1, 0).with_c(0),
        Word::wide(Op::Loop, 0, -2i32 as u32),
        Word::new(Op::Return, 0, 0, 0),
    ];
    assert_translates(&bytes, Form::Cold, &expected);
}
