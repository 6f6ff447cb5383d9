//! The compiler's pipeline, from bytecode to Hexagon code.
