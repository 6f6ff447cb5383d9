//! `Math` and the wrapper classes.

use crate::Builder;
use basalt_graph::{Condition, Op, Type, Value};
use basalt_jit_interface::{Constant, Method};
use basalt_layout::Storage;

impl Builder<'_, '_> {
    pub(super) fn math(&mut self, name: &[u8], args: &[Value]) -> Option<Value> {
        let op = match name {
            b"min" => Op::Min,
            b"max" => Op::Max,
            b"abs" => Op::Abs,
            b"sqrt" => Op::Sqrt,
            _ => return None,
        };
        Some(self.ir.op(op, self.ir.graph[args[0]].ty, args))
    }

    pub(super) fn bit_twiddling(&mut self, name: &[u8], args: &[Value], result: Type) -> Option<Value> {
        let op = match name {
            b"numberOfLeadingZeros" => Op::LeadingZeros,
            b"numberOfTrailingZeros" => Op::TrailingZeros,
            b"bitCount" => Op::BitCount,
            b"reverse" => Op::ReverseBits,
            b"reverseBytes" => Op::ReverseBytes,
            b"floatToRawIntBits" | b"intBitsToFloat" | b"doubleToRawLongBits" | b"longBitsToDouble" => Op::Bitcast,
            b"rotateLeft" | b"rotateRight" => {
                let left = if name == b"rotateLeft" { args[1] } else { self.ir.op(Op::Neg, Type::Int, &args[1..]) };
                let count = self.shift_count(left, result);
                return Some(self.ir.binary(Op::RotateLeft, args[0], count));
            }
            b"compareUnsigned" => {
                let [above, below] =
                    [Condition::Above, Condition::Below].map(|side| self.ir.compare(side, args[0], args[1]));
                let (less, not_less) = (self.ir.graph.int(-1), self.ir.as_int(above));
                return Some(self.ir.select(below, less, not_less));
            }
            _ => return None,
        };
        Some(self.ir.op(op, result, args))
    }

    pub(super) fn boxing(&mut self, method: &Method<'_>, value: Value) -> Option<Value> {
        let (storage, cache_holder) = match method.descriptor.get(..3)? {
            b"(I)" => (Storage::Int, Some("java/lang/Integer$IntegerCache")),
            b"(J)" => (Storage::Long, Some("java/lang/Long$LongCache")),
            b"(S)" => (Storage::Short, Some("java/lang/Short$ShortCache")),
            b"(C)" => (Storage::Char, Some("java/lang/Character$CharacterCache")),
            b"(F)" => (Storage::Float, None),
            b"(D)" => (Storage::Double, None),
            _ => return None,
        };
        let cache = match cache_holder {
            Some(holder) => Some(self.box_cache(holder)?),
            None => None,
        };
        let field = self.vm.fields(method.holder).into_iter().find(|field| field.name == b"value")?;
        let args: Vec<_> = [self.narrowed(value, storage)].into_iter().chain(cache).collect();
        Some(self.allocate(Op::Box(method.holder, field.offset as u8, storage), &args))
    }

    fn box_cache(&mut self, holder: &str) -> Option<Value> {
        let holder = self.vm.boot_class(holder).filter(|&holder| self.vm.class(holder).is_initialized)?;
        let field = self.vm.fields(holder).into_iter().find(|field| field.name == b"cache")?;
        let Constant::Object(cache) = self.vm.read(self.vm.mirror(holder), field.offset, Storage::Reference) else {
            return None;
        };
        Some(self.ir.object(cache))
    }
}
