//! Native methods of java.lang and the JDK's internals.
