//! Runs the class-file parser and the verifier over the JDK's classes, as they are and mutated.
//! `tests/programs/verifier` compares verdicts with HotSpot's, and runs the mutants that are accepted.

mod library;

use std::panic::{AssertUnwindSafe, catch_unwind};

use basalt_classfile::{ClassFile, Instruction, InvokeKind};
use basalt_verifier::Rejection;

use crate::library::{Jdk, Library};

/// The last version in which a class whose stack maps fail falls back on inference.
const JAVA_6: u16 = 50;

#[test]
fn every_class_of_the_jdk_is_accepted() {
    let jdk = Jdk::open();
    let mut library = Library::new(&jdk);
    assert!(jdk.names.len() > 20_000);
    for name in &jdk.names {
        let bytes = jdk.bytes(name.as_bytes()).unwrap();
        assert_eq!(library.verify(&ClassFile::parse(&bytes).unwrap()), Ok(()), "{name}");
    }
}

#[test]
fn inference_accepts_the_jdk_classes_that_an_old_version_can_express() {
    let jdk = Jdk::open();
    let mut library = Library::new(&jdk);
    let mut count = 0;
    for name in &jdk.names {
        let bytes = jdk.bytes(name.as_bytes()).unwrap();
        let mut class = ClassFile::parse(&bytes).unwrap();
        class.major_version = JAVA_6 - 1;
        if basalt_verifier::check_format(&class).is_ok() && !calls_interface_code(&class) {
            assert_eq!(library.verify(&class), Ok(()), "{name}");
            count += 1;
        }
    }
    assert!(count > 15_000, "{count}");
}

fn calls_interface_code(class: &ClassFile) -> bool {
    let codes = class.methods().filter_map(|method| method.code(&class.pool).unwrap());
    codes.flat_map(|code| code.instructions()).any(|decoded| match decoded.unwrap().1 {
        Instruction::Invoke(InvokeKind::Static | InvokeKind::Special, index) => {
            class.pool.member(index).unwrap().kind == basalt_classfile::MemberKind::InterfaceMethod
        }
        _ => false,
    })
}

/// `BASALT_MUTANTS` sets the count.
#[test]
fn mutants_are_judged_without_a_panic() {
    let count = std::env::var("BASALT_MUTANTS").map_or(100_000, |count| count.parse().unwrap());
    let jdk = Jdk::open();
    let mut library = Library::new(&jdk);
    let (mut accepted, mut malformed, mut unverifiable) = (0, 0, 0);
    for seed in 0..count {
        let mut random = Random(seed);
        let name = &jdk.names[random.below(jdk.names.len())];
        let mutant = mutate(&jdk.bytes(name.as_bytes()).unwrap(), &mut random);
        let mut judge = || ClassFile::parse(&mutant).map(|class| library.verify(&class));
        match catch_unwind(AssertUnwindSafe(&mut judge)).unwrap_or_else(|_| panic!("mutant {seed}, of {name}")) {
            Ok(Ok(())) => accepted += 1,
            Ok(Err(Rejection::Verify(_))) => unverifiable += 1,
            _ => malformed += 1,
        }
    }
    // The mutants must reach every stage.
    assert!([accepted, malformed, unverifiable].iter().all(|&share| share > count / 20));
}

/// Changes a few bytes, mostly inside one method's code, and sends a third of the mutants to type inference.
fn mutate(original: &[u8], random: &mut Random) -> Vec<u8> {
    let class = ClassFile::parse(original).unwrap();
    let codes: Vec<_> = class.methods().filter_map(|method| method.attributes.find(&class.pool, b"Code")).collect();
    let region =
        if codes.is_empty() || random.below(3) == 0 { original } else { codes[random.below(codes.len())].data };
    let start = region.as_ptr().addr() - original.as_ptr().addr();

    let mut mutant = original.to_vec();
    if random.below(3) == 0 {
        mutant[6..8].copy_from_slice(&(JAVA_6 - random.below(2) as u16).to_be_bytes());
    }
    for _ in 0..=random.below(3) {
        let (at, other) = (start + random.below(region.len()), start + random.below(region.len()));
        mutant[at] = match random.below(5) {
            0 => mutant[at] ^ 1 << random.below(8),
            1 => mutant[at].wrapping_add(1),
            2 => mutant[other],
            3 => [0x00, 0x7f, 0x80, 0xff, 0xa8, 0xa9][random.below(6)], // The last two are `jsr` and `ret`.
            _ => random.below(256) as u8,
        };
    }
    if random.below(50) == 0 {
        mutant.truncate(random.below(original.len()));
    }
    mutant
}

/// A linear congruential generator, of which only the high bits are used.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(0x1405_7B7E_F767_814F);
        (((self.0 >> 32) * bound as u64) >> 32) as usize
    }
}
