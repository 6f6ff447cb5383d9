//! The major versions of class files (JVMS 4.1) at which a rule changes.

pub(crate) const JAVA_1_0: u16 = 45;
pub(crate) const JAVA_1_4: u16 = 48;
pub(crate) const JAVA_5: u16 = 49;
pub(crate) const JAVA_6: u16 = 50;
pub(crate) const JAVA_7: u16 = 51;
pub(crate) const JAVA_8: u16 = 52;
pub(crate) const JAVA_9: u16 = 53;
pub(crate) const JAVA_11: u16 = 55;
pub(crate) const JAVA_12: u16 = 56;
pub(crate) const JAVA_17: u16 = 61;
pub(crate) const JAVA_25: u16 = 69;
