//! HotSpot's options that start scripts commonly pass and that mean nothing here. They are accepted and ignored.
//!
//! Names are listed, rather than anything accepted, so that a misspelt option of Basalt's own is an error.

const OPTIONS: &str = "-client -d64 -server -Xcheck -Xdebug -Xfuture -Xlog -Xloggc -Xnoclassgc -Xshare -verbose";

/// Names of `-XX:` flags. A final `*` stands for any ending.
const FLAGS: &str = "
    ActiveProcessorCount AggressiveHeap AlwaysActAsServerClassMachine AlwaysPreTouch AOT* ArchiveClassesAtExit
    AutoBoxCacheMax AutoCreateSharedArchive CICompilerCount* CMS* CompactStrings CompileCommand* CompileOnly
    CompileThresholdScaling CompressedClassSpaceSize ConcGCThreads CrashOnOutOfMemoryError DebugNonSafepoints
    DisableAttachMechanism DisableExplicitGC DoEscapeAnalysis Eliminate* EnableDynamicAgentLoading ErrorFile
    ExitOnOutOfMemoryError ExplicitGCInvokesConcurrent FreqInlineSize G1* GCTimeRatio GuaranteedSafepointInterval
    HeapDump* InitialCodeCacheSize InitialRAM* InitiatingHeapOccupancyPercent Inline* LargePageSizeInBytes
    MaxGCPauseMillis MaxHeapFreeRatio MaxInline* MaxJavaStackTraceDepth MaxMetaspace* MaxNewSize MaxRAM*
    MaxTenuringThreshold MetaspaceSize MinHeap* MinRAM* NativeMemoryTracking NewRatio NewSize
    OmitStackTraceInFastThrow OnError OnOutOfMemoryError OptimizeStringConcat Parallel* PerfDisableSharedMem
    PreserveFramePointer PrintGC* PrintTenuringDistribution PrintWarnings ReservedCodeCacheSize ScavengeBeforeFullGC
    SegmentedCodeCache SharedArchiveFile Shenandoah* ShowCodeDetailsInExceptionMessages SoftMaxHeapSize
    SoftRefLRUPolicyMSPerMB StringTableSize SurvivorRatio TargetSurvivorRatio Tier* TLAB* Unlock* Use* ZCollection*
    ZGenerational ZUncommit*";

/// `name` is the option up to its first colon.
pub fn is_harmless_option(name: &str) -> bool {
    name.starts_with("-Xmn") || OPTIONS.split_whitespace().any(|known| known == name)
}

pub fn is_tuning_flag(name: &str) -> bool {
    FLAGS.split_whitespace().any(|known| known.strip_suffix('*').map_or(known == name, |start| name.starts_with(start)))
}
