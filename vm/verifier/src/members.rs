//! The rules for instructions that use a field or method: receivers, construction and protected access.

use basalt_classfile::{InvokeKind, MemberKind, MemberRef, MethodDescriptor, mutf8};

use crate::body::CONSTRUCTOR;
use crate::error::{Result, invalid, require};
use crate::rules::Rules;
use crate::types::Type;

impl Rules<'_, '_, '_> {
    pub fn get_field(&mut self, index: u16) -> Result<()> {
        self.pop_receiver(&self.class.pool.member(index)?)?;
        self.field_type(index).and_then(|field| self.push(field))
    }

    pub fn put_field(&mut self, index: u16) -> Result<()> {
        self.field_type(index).and_then(|field| self.pop(field))?;
        let field = self.class.pool.member(index)?;
        // A constructor may set its own class's fields before it calls another.
        if self.frame.stack.last() == Some(&Type::UninitializedThis) && self.declares(&field)? {
            return self.pop_slot().map(drop);
        }
        self.pop_receiver(&field)
    }

    fn declares(&mut self, field: &MemberRef) -> Result<bool> {
        let pool = &self.class.pool;
        self.budget.spend(self.class.fields().len())?;
        let mut declared = self.class.fields().map(|each| (pool.utf8(each.name), pool.utf8(each.descriptor)));
        Ok(declared.any(|each| each == (Ok(field.name), Ok(field.descriptor)))
            && self.class_at(field.class)? == self.types.this)
    }

    pub fn invoke(&mut self, kind: InvokeKind, index: u16) -> Result<()> {
        let text = self.class.pool.descriptor(index)?;
        self.budget.spend(text.len())?;
        let descriptor = MethodDescriptor::parse(text)?;
        let first = self.frame.stack.len().checked_sub(descriptor.parameter_words());
        let first = first.ok_or_else(|| invalid!("Operand stack underflow"))?;
        let mut slot = first;
        for parameter in descriptor.parameters() {
            let (found, expected) = (self.frame.stack[slot], self.types.of_field(parameter));
            if !self.types.is_assignable(found, expected)? {
                return Err(self.bad_operand(found, &self.types.describe(expected)));
            }
            slot += parameter.kind().words();
        }
        self.frame.stack.truncate(first);

        if kind.has_receiver() {
            let method = self.class.pool.member(index)?;
            match kind {
                InvokeKind::Special if method.name == CONSTRUCTOR => self.construct(&method)?,
                InvokeKind::Special => self.pop_special_receiver(&method)?,
                InvokeKind::Interface => self.class_at(method.class).and_then(|owner| self.pop(owner)).map(drop)?,
                _ => self.pop_receiver(&method)?,
            }
        }
        let Some(result) = descriptor.result() else { return Ok(()) };
        let result = self.types.of_field(result);
        self.push(result)
    }

    fn pop_receiver(&mut self, member: &MemberRef) -> Result<()> {
        let owner = self.class_at(member.class)?;
        let receiver = self.pop(owner)?;
        // Arrays make the protected `Object.clone` public.
        if member.name == b"clone" && member.kind == MemberKind::Method && self.types.is_array(receiver) {
            return Ok(());
        }
        self.check_protected(member, receiver)
    }

    /// A protected member from another package is usable only on the current class and its subclasses.
    fn check_protected(&mut self, member: &MemberRef, receiver: Type) -> Result<()> {
        let owner = self.class.pool.class_name(member.class)?;
        if receiver != self.types.this && self.types.is_inherited_protected(owner, member) {
            let is_any_object = receiver == Type::OBJECT && self.class.access.is_interface();
            require!(
                !is_any_object && self.types.is_assignable(receiver, self.types.this)?,
                "Bad access to protected member {} of {}",
                mutf8::to_str(member.name),
                self.types.describe(receiver)
            );
        }
        Ok(())
    }

    fn pop_special_receiver(&mut self, method: &MemberRef) -> Result<()> {
        let pool = &self.class.pool;
        let name = pool.class_name(method.class)?;
        self.budget.spend(self.class.interfaces().len())?;
        let mut direct = [self.class.this_class, self.class.super_class].into_iter().chain(self.class.interfaces());
        if !direct.any(|index| pool.class_name(index) == Ok(name)) {
            require!(method.kind == MemberKind::Method, "invokespecial names an interface that is not a direct one");
            let owner = self.types.named(name);
            require!(self.types.is_assignable(self.types.this, owner)?, "invokespecial names an unrelated class");
        }
        self.pop(self.types.this).map(drop)
    }

    fn construct(&mut self, constructor: &MemberRef) -> Result<()> {
        let owner = self.class_at(constructor.class)?;
        let receiver = self.pop_slot()?;
        let created = match receiver {
            Type::UninitializedThis => {
                let is_super = Some(self.class.pool.class_name(constructor.class)?) == self.class.super_name()?;
                require!(is_super || owner == self.types.this, "Constructor must call one of its class or superclass");
                self.frame.this_is_uninitialized = false;
                self.types.this
            }
            Type::Uninitialized(bci) => {
                let created = self.body.created_at(bci).map(|class| self.class_at(class)).transpose()?;
                require!(created == Some(owner), "Call to the constructor of another class than the one created");
                self.check_protected(constructor, owner)?;
                owner
            }
            _ => return Err(self.bad_operand(receiver, "an uninitialized object")),
        };
        self.budget.spend(self.frame.slot_count())?;
        self.frame.replace(|slot| slot == receiver, created);
        Ok(())
    }
}
