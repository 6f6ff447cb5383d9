//! Class loading, linking and the interpreter.
