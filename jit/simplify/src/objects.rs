//! Rules for type tests, and for loads from constant objects.
//!
//! Dead code can apply any access to any constant, so nothing is read before its class and bounds are checked.

use crate::Simplifier;
use basalt_graph::{Access, Condition, Fact, Op, Place, Referent, Type, Value};
use basalt_jit_interface::{Constant, Form, Mutability};
use basalt_layout::class::ClassHeader;
use basalt_layout::object::{ELEMENTS_OFFSET, LENGTH_OFFSET};
use basalt_layout::{ClassId, ObjectId, Storage};
use std::mem::offset_of;

/// Reads a field of a [`ClassHeader`] that never changes.
fn header_field(offset: usize, storage: Storage) -> Op {
    Op::Load(Access { mutability: Mutability::Final, ..Access::new(Place::Runtime, storage, offset as u32) })
}

const MIRROR: usize = offset_of!(ClassHeader, mirror);
const COMPONENT: usize = offset_of!(ClassHeader, component);

impl Simplifier<'_, '_> {
    pub fn class_id(&mut self, class: ClassId) -> Value {
        self.graph.int(class.0 as i32)
    }

    pub fn as_class(&self, value: Value) -> Option<ClassId> {
        self.graph.as_constant(value).filter(|&bits| bits != 0).map(|bits| ClassId(bits as u32))
    }

    pub fn object(&mut self, object: ObjectId) -> Value {
        self.graph.floating(Op::Object(object, 0), Type::Reference)
    }

    pub fn as_object(&self, value: Value) -> Option<ObjectId> {
        if let Op::Object(object, _) = self.graph[value].op { Some(object) } else { None }
    }

    pub fn constant(&mut self, constant: Constant) -> Value {
        match constant {
            Constant::Bits(kind, bits) => self.graph.constant(kind.into(), bits),
            Constant::Object(object) => self.object(object),
        }
    }

    pub fn class_of(&mut self, object: Value) -> Value {
        self.op(Op::ClassOf, Type::Int, &[object])
    }

    /// Whether an object that is not null has exactly this class.
    pub fn has_class(&mut self, object: Value, class: ClassId) -> Value {
        let (actual, wanted) = (self.class_of(object), self.class_id(class));
        self.compare(Condition::Eq, actual, wanted)
    }

    pub fn length(&mut self, array: Value) -> Value {
        self.op(Op::Length, Type::Int, &[array])
    }

    pub fn mirror_of(&mut self, class: Value) -> Value {
        let mirror = self.op(header_field(MIRROR, Storage::Reference), Type::Reference, &[class]);
        self.learn(mirror, Fact::Referent(Referent::NON_NULL));
        mirror
    }

    /// The class id whose mirror `value` is.
    pub fn mirrored_object(&self, value: Value) -> Option<Value> {
        self.operands(header_field(MIRROR, Storage::Reference), value).map(|[class]| class)
    }

    pub fn component_of(&mut self, array_class: Value) -> Value {
        self.op(header_field(COMPONENT, Storage::Int), Type::Int, &[array_class])
    }

    /// An entry of the display, as in [`ClassHeader::display`].
    pub fn ancestor_of(&mut self, class: Value, depth: u8) -> Value {
        self.op(
            header_field(offset_of!(ClassHeader, display) + 4 * usize::from(depth), Storage::Int),
            Type::Int,
            &[class],
        )
    }

    /// Compares classes instead of their mirrors.
    pub(crate) fn compare_classes(&mut self, condition: Condition, mirror: Value, constant: Value) -> Option<Value> {
        let class = self.vm().mirrored_class(self.as_object(constant)?)?;
        let (a, b) = (self.mirrored_object(mirror)?, self.class_id(class));
        Some(self.compare(condition, a, b))
    }

    pub(crate) fn fold_object(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        let subject = args[0];
        match op {
            Op::ClassOf => {
                let referent = self.referent(subject);
                referent.class.filter(|_| referent.exact).map(|class| self.class_id(class))
            }
            Op::Length if matches!(self.graph[subject].op, Op::NewArray(_)) => Some(self.graph[subject].args[0]),
            Op::Length => self.constant_array(subject).map(|(_, length)| self.graph.constant(Type::Int, length)),
            Op::IsSubtype => {
                let holds =
                    subject == args[1] || self.vm().is_subtype(self.as_class(subject)?, self.as_class(args[1])?);
                Some(self.graph.int(holds.into()))
            }
            Op::InstanceOf(class, null_passes) => self.fold_instance_of(subject, class, null_passes),
            Op::Load(access) => self.fold_load(access, args),
            _ => None,
        }
    }

    fn fold_instance_of(&mut self, object: Value, class: ClassId, null_passes: bool) -> Option<Value> {
        if self.graph.as_constant(object).is_some() {
            return Some(self.boolean(null_passes));
        }
        let (vm, referent) = (self.vm(), self.referent(object));
        let is_class = |class| matches!(vm.class(class).form, Form::Concrete { .. } | Form::Abstract);
        let passes = match referent.class {
            _ if vm.class(class).depth == Some(0) => true,
            Some(known) if vm.is_subtype(known, class) => true,
            Some(known) if referent.exact || is_class(known) && is_class(class) && !vm.is_subtype(class, known) => {
                false
            }
            _ if referent.non_null && vm.class(class).is_final => return Some(self.has_class(object, class)),
            _ => return None,
        };
        Some(match (passes, null_passes) {
            (true, false) => self.compare_with(Condition::Ne, object, 0),
            (false, true) => self.compare_with(Condition::Eq, object, 0),
            _ => self.boolean(passes),
        })
    }

    /// The element type and length of a constant array.
    fn constant_array(&self, array: Value) -> Option<(Storage, i64)> {
        let (vm, array) = (self.vm(), self.as_object(array)?);
        let Form::Array { element, .. } = vm.class(vm.class_of(array)).form else { return None };
        let Constant::Bits(_, length) = vm.read(array, LENGTH_OFFSET, Storage::Int) else { return None };
        Some((element, length))
    }

    fn fold_load(&mut self, access: Access, args: &[Value]) -> Option<Value> {
        let vm = self.vm();
        match (self.graph[args[0]].op, access.place) {
            (Op::Box(_, offset, _), Place::Field { .. }) if access.offset == offset.into() => {
                Some(self.graph[args[0]].args[0])
            }
            (Op::Const(_), Place::Runtime) if access.mutability == Mutability::Final => {
                let class = self.as_class(args[0])?;
                match (access.offset as usize, vm.class(class).form) {
                    (MIRROR, _) => Some(self.object(vm.mirror(class))),
                    (COMPONENT, Form::Array { component, .. }) => Some(self.class_id(component?)),
                    _ => None,
                }
            }
            (Op::Object(object, _), Place::Field { holder, .. }) if access.mutability != Mutability::Mutable => {
                let has_field = vm.is_subtype(vm.class_of(object), holder) || object == vm.mirror(holder);
                has_field
                    .then(|| self.read_constant(object, access.offset as u32, access.storage, access.mutability))?
            }
            (Op::Object(array, stable @ 1..), Place::Elements(_)) => {
                let (element, length) = self.constant_array(args[0])?;
                let index = args.get(1).map_or(Some(0), |&index| self.graph.as_constant(index))?;
                let offset = i64::from(access.offset) + (index << access.scale);
                let end = i64::from(ELEMENTS_OFFSET) + (length << element.log2_bytes());
                let fits = Access::element(element).storage == access.storage
                    && (ELEMENTS_OFFSET.into()..end).contains(&offset);
                fits.then(|| self.read_constant(array, offset as u32, access.storage, Mutability::Stable(stable - 1)))?
            }
            _ => None,
        }
    }

    fn read_constant(
        &mut self,
        object: ObjectId,
        offset: u32,
        storage: Storage,
        mutability: Mutability,
    ) -> Option<Value> {
        match (self.vm().read(object, offset, storage), mutability) {
            (Constant::Bits(_, 0), Mutability::Stable(_)) => None,
            (Constant::Object(found), Mutability::Stable(dimensions)) => {
                Some(self.graph.floating(Op::Object(found, dimensions), Type::Reference))
            }
            (constant, _) => Some(self.constant(constant)),
        }
    }
}
