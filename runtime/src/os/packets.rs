//! The packet counter that qemu keeps for each thread. Silicon has no such register, so it is read only on request.

/// The calling thread's count, modulo 2^32.
#[cfg(target_arch = "hexagon")]
#[inline]
pub fn executed() -> u32 {
    let count;
    // SAFETY: the word is `{ r0 = c20 }`, which the assembler has no name for; it changes only r0.
    unsafe { std::arch::asm!(".word 0x6a14c000", out("r0") count, options(nomem, nostack)) };
    count
}

/// The host executes no packets.
#[cfg(not(target_arch = "hexagon"))]
pub fn executed() -> u32 {
    0
}
