//! `-XX:DumpCode`: the stubs and every method that was compiled, as a Hexagon ELF object for a disassembler.
//!
//! The code is relocated to its place in the file, so calls show the names of stubs. Jump tables are left out.

use basalt_jit_interface::{CODE_ALIGNMENT, Compiler, MachineCode, Symbol};
use object::write::{Object, StandardSection, Symbol as ElfSymbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, FileFlags, SymbolFlags, SymbolKind, SymbolScope, elf};

/// The processor version, as the ELF header states it.
const V68: u32 = 0x68;

pub(crate) struct CodeDump {
    text: Vec<u8>,
    /// The name and offset of each function.
    functions: Vec<(String, u32)>,
    stubs: Vec<(Symbol, u32)>,
}

impl CodeDump {
    pub fn new(compiler: &dyn Compiler) -> CodeDump {
        let stubs = compiler.stubs();
        let functions = stubs.entries.iter().map(|(symbol, offset)| (format!("{symbol:?}"), *offset)).collect();
        let mut dump = CodeDump { text: Vec::new(), functions, stubs: stubs.entries };
        dump.append(compiler, stubs.code);
        dump
    }

    /// `code` has not been relocated.
    pub fn add(&mut self, compiler: &dyn Compiler, name: String, code: &MachineCode) {
        self.functions.push((name, self.text.len() as u32));
        self.append(compiler, code.clone());
    }

    fn append(&mut self, compiler: &dyn Compiler, mut code: MachineCode) {
        let offset_of = |symbol| self.stubs.iter().find(|stub| stub.0 == symbol).map_or(0, |stub| stub.1);
        compiler.relocate(&mut code, self.text.len() as u32, &offset_of);
        self.text.extend(&code.bytes[..code.bytes.len() - code.table_bytes as usize]);
    }

    pub fn to_elf(&self) -> Vec<u8> {
        let mut file = Object::new(BinaryFormat::Elf, Architecture::Hexagon, Endianness::Little);
        file.flags = FileFlags::Elf { os_abi: elf::ELFOSABI_NONE, abi_version: 0, e_flags: V68 };
        let text = file.section_id(StandardSection::Text);
        file.set_section_data(text, &self.text[..], CODE_ALIGNMENT.into());
        let ends = self.functions.iter().skip(1).map(|next| next.1).chain([self.text.len() as u32]);
        for ((name, start), end) in self.functions.iter().zip(ends) {
            file.add_symbol(ElfSymbol {
                name: name.clone().into_bytes(),
                value: (*start).into(),
                size: (end - start).into(),
                kind: SymbolKind::Text,
                scope: SymbolScope::Compilation,
                weak: false,
                section: SymbolSection::Section(text),
                flags: SymbolFlags::None,
            });
        }
        file.write().expect("the sections and symbols are well formed")
    }
}
