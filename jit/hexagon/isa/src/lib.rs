//! Hexagon instructions and packets: table, encoder, printer and checker.
