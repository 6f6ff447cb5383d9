//! What the compiler asks of a VM, and what it hands back.
