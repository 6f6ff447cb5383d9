//! The native methods of `jdk.internal.misc.Unsafe`.

use crate::{Builder, Step};
use basalt_graph::{Access, Condition, Node, Op, Place, Type, Value};
use basalt_jit_interface::{Form, Method, Mutability};
use basalt_layout::site::Reason;
use basalt_layout::{ClassId, Storage};

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Get,
    Put,
    Set,
    Exchange,
}

/// Takes apart a name such as `getIntVolatile`.
fn parse(name: &[u8]) -> Option<(Verb, Storage, bool)> {
    let verbs =
        [("get", Verb::Get), ("put", Verb::Put), ("compareAndSet", Verb::Set), ("compareAndExchange", Verb::Exchange)];
    let types = ["Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double", "Reference"];
    let (rest, verb) = verbs.into_iter().find_map(|(text, verb)| Some((name.strip_prefix(text.as_bytes())?, verb)))?;
    let (rest, ordered) = rest.strip_suffix(b"Volatile").map_or((rest, false), |rest| (rest, true));
    let storage = Storage::ALL[types.iter().position(|text| text.as_bytes() == rest)?];
    Some((verb, storage, ordered))
}

impl Builder<'_, '_> {
    pub(super) fn unsafe_call(&mut self, method: &Method<'_>, args: &[Value]) -> Step<Option<Value>> {
        match method.name {
            b"loadFence" | b"storeFence" | b"storeStoreFence" | b"fullFence" => {
                return Ok(Some(self.side_effect(Node::new(Op::Fence, Type::Void, &[]))));
            }
            b"allocateInstance" => {
                let class = self.mirrored(args[0]).filter(|&id| {
                    let class = self.vm.class(id);
                    class.is_initialized
                        && matches!(class.form, Form::Concrete { .. })
                        && class.name != b"java/lang/Class"
                });
                return Ok(class.map(|class| self.instantiate(class)));
            }
            _ => {}
        }
        let Some((verb, storage, ordered)) = parse(method.name).filter(|_| method.code.is_none()) else {
            return Ok(None);
        };
        let (access, mut operands, class) = self.unsafe_address(args[0], args[1], storage)?;
        // A call site's target is declared final, and changed and read this way.
        let is_trusted = !ordered || access.mutability != Mutability::Final;
        let access =
            Access { ordered, mutability: if is_trusted { access.mutability } else { Mutability::Mutable }, ..access };
        operands.extend(&args[2..]);
        self.checkpoint();
        Ok(Some(match verb {
            Verb::Get if storage == Storage::Boolean && !matches!(access.place, Place::Field { .. }) => {
                let byte = self.load(Access { storage: Storage::Byte, ..access }, &operands, None);
                let is_set = self.ir.compare_with(Condition::Ne, byte, 0);
                self.ir.as_int(is_set)
            }
            Verb::Get => self.load(access, &operands, class),
            Verb::Put => self.side_effect(Node::new(Op::Store(access), Type::Void, &operands)),
            Verb::Set | Verb::Exchange => {
                let found = self.side_effect(Node::new(Op::CompareAndSwap(access), storage.into(), &operands));
                let has_swapped = self.ir.compare(Condition::Eq, found, args[2]);
                if verb == Verb::Set { self.ir.as_int(has_swapped) } else { found }
            }
        }))
    }

    /// The access that a base and offset stand for, its address operands, and the declared class of what it holds.
    fn unsafe_address(
        &mut self,
        base: Value,
        offset: Value,
        storage: Storage,
    ) -> Step<(Access, Vec<Value>, Option<ClassId>)> {
        let referent = self.ir.referent(base);
        if let Some((class, offset)) =
            referent.class.filter(|_| referent.non_null).zip(self.ir.graph.as_constant(offset))
        {
            let statics = self.mirrored(base);
            let fields = self.vm.fields(statics.unwrap_or(class));
            let mut candidates = fields.iter().filter(|field| field.is_static == statics.is_some());
            if let Some(field) = candidates.find(|field| offset == field.offset.into() && field.storage == storage) {
                // A final field that is written this way is being initialized, or is read by the same route.
                let is_constant = self.ir.as_object(base).is_some() && self.vm.class(field.holder).is_initialized;
                let mutability = if is_constant { field.mutability } else { Mutability::Mutable };
                return Ok((Access { mutability, ..Access::field(field) }, vec![base], field.class));
            }
        }
        let offset = self.ir.op(Op::Convert, Type::Int, &[offset]);
        let misalignment = self.ir.with_constant(Op::And, offset, (storage.bytes() - 1).into());
        let is_aligned = self.ir.compare_with(Condition::Eq, misalignment, 0);
        self.guard(is_aligned, Reason::Intrinsic)?;
        let (place, class) = match self.array_form(base).filter(|_| referent.non_null) {
            Some((element, component)) => (Access::element(element).place, component.filter(|_| element == storage)),
            None => (Place::Anywhere, None),
        };
        Ok((Access::new(place, storage, 0), vec![base, offset], class))
    }
}
