//! Virtual and interface calls: by known type, by the class hierarchy, by the profile, and last through a table.

use crate::calls::Invocation;
use crate::{Builder, Step};
use basalt_graph::{Node, Op, Type, Value};
use basalt_jit_interface::{Assumption, Callee, Form};
use basalt_layout::class::virtual_cell_offset;
use basalt_layout::site::Reason;
use basalt_layout::{ClassId, MethodId};

/// A site that has seen no more classes than this needs no general call.
const MAX_EXHAUSTIVE: usize = 2;
/// Elsewhere a test pays only for a class with this share of the receivers that are left, whose method is inlined.
const MIN_SHARE: f32 = 0.22;

impl<'a> Builder<'_, 'a> {
    /// `class` is the one that the call names.
    pub(crate) fn dispatch_on_receiver(
        &mut self,
        callee: Callee,
        method: MethodId,
        class: ClassId,
        call: &Invocation<'a>,
    ) -> Step {
        let receiver = call.args[0];
        if let Some(target) = self.only_target(receiver, method, class) {
            return self.call_directly(target, call);
        }
        let profile = self.vm.type_profile(self.here.plan.id, self.here.bci as u16).unwrap_or_default();
        let mut seen = profile.classes;
        if seen.is_empty() {
            seen.extend(self.vm.unique_subclass(class).map(|only| (only, 1)));
        }
        seen.retain(|&(exact, _)| self.may_be_instance(receiver, exact) && self.vm.is_subtype(exact, class));
        let is_exhaustive = profile.others == 0 && seen.len() <= MAX_EXHAUSTIVE && self.may_speculate(Reason::Receiver);
        let mut left = seen.iter().map(|&(_, count)| count as f32).sum::<f32>() + profile.others as f32;
        let mut paths = Vec::new();
        for (index, &(exact, count)) in seen.iter().enumerate() {
            let share = (count as f32 / left.max(1.0)).clamp(0.001, 0.999);
            let Some(target) = self.vm.select(exact, method) else { continue };
            if !is_exhaustive && (share < MIN_SHARE || !self.is_worth_testing_for(target, call, share)) {
                continue;
            }
            left -= count as f32;
            let is_exact = self.ir.has_class(receiver, exact);
            if is_exhaustive && index + 1 == seen.len() {
                let last = Some(self.suspend());
                paths.extend(self.along(last, |this| {
                    this.guard(is_exact, Reason::Receiver)?;
                    this.call_directly(target, call)
                })?);
                return self.continue_at(paths, self.here.next_bci);
            }
            let (matched, other) = self.fork(is_exact, share);
            paths.extend(self.along(matched, |this| this.call_directly(target, call))?);
            if self.resume(other).is_err() {
                return self.continue_at(paths, self.here.next_bci);
            }
        }
        let cell = self.table_cell(callee, receiver);
        let rest = Some(self.suspend());
        paths.extend(self.along(rest, |this| this.call_cell(cell, call))?);
        self.continue_at(paths, self.here.next_bci)
    }

    fn only_target(&mut self, receiver: Value, method: MethodId, named: ClassId) -> Option<MethodId> {
        let referent = self.ir.referent(receiver);
        let known = referent.class.filter(|&known| self.vm.is_subtype(known, named));
        if referent.exact {
            return self.vm.select(known?, method);
        }
        // Nothing has checked that the receiver of an interface call implements the interface.
        let class = known.or((self.vm.class(named).form != Form::Interface).then_some(named))?;
        let target = self.vm.unique_target(class, method)?;
        self.ir.cx.assume(Assumption::UniqueTarget { class, method, target });
        Some(target)
    }

    fn table_cell(&mut self, callee: Callee, receiver: Value) -> Value {
        match callee {
            Callee::Virtual { index, .. } => {
                let class = self.ir.class_of(receiver);
                self.ir.with_constant(Op::Add, class, virtual_cell_offset(index).into())
            }
            Callee::Interface { selector, .. } => {
                self.checkpoint();
                let state = self.state_before();
                self.ir.add(Node::new(Op::InterfaceCell(selector), Type::Int, &[receiver]).with_state(state))
            }
            _ => unreachable!("{callee:?} does not depend on the receiver"),
        }
    }
}
