//! Scalar loads and stores, and cache maintenance.

macro_rules! memory_rows {
    ($next:ident $($rest:ident)*; $($rows:tt)*) => { $next! { $($rest)*; $($rows)*
        LoadByte: Load(1)                     "10010ii1000sssss--iiiiiiiiiddddd" "Rd = memb(Rs+#s11x)",
                                              "01000!n1000sssss--0ppiiiiiiddddd" "if (?) Rd = memb(Rs+#u6x)";
        LoadByteIndexed: Load(1)              "00111010000sssss--ittttti00ddddd" "Rd = memb(Rs+Rt<<#u2)",
                                              "001100n!000sssss--itttttippddddd" "if (?) Rd = memb(Rs+Rt<<#u2)";
        LoadBytePostInc: Load(1)              "10011011000xxxxx--00000iiiiddddd" "Rd = memb(Rx++#s4)",
                                              "10011011000xxxxx--1n!ppiiiiddddd" "if (?) Rd = memb(Rx++#s4)";
        LoadByteAbsolute: Load(1)             "0100100100000000--000iiiiiiddddd" "Rd = memb(#a6)",
                                              "10011111000iiiii--1n!ppi100ddddd" "if (?) Rd = memb(#a6)";
        LoadByteTable: Load(1)                "10011101000ttttt--i1jjjjijjddddd" "Rd = memb(Rt<<#u2+#A6)";
        LoadUnsignedByte: Load(1)             "10010ii1001sssss--iiiiiiiiiddddd" "Rd = memub(Rs+#s11x)",
                                              "01000!n1001sssss--0ppiiiiiiddddd" "if (?) Rd = memub(Rs+#u6x)";
        LoadUnsignedByteIndexed: Load(1)      "00111010001sssss--ittttti00ddddd" "Rd = memub(Rs+Rt<<#u2)",
                                              "001100n!001sssss--itttttippddddd" "if (?) Rd = memub(Rs+Rt<<#u2)";
        LoadUnsignedBytePostInc: Load(1)      "10011011001xxxxx--00000iiiiddddd" "Rd = memub(Rx++#s4)",
                                              "10011011001xxxxx--1n!ppiiiiddddd" "if (?) Rd = memub(Rx++#s4)";
        LoadUnsignedByteAbsolute: Load(1)     "0100100100100000--000iiiiiiddddd" "Rd = memub(#a6)",
                                              "10011111001iiiii--1n!ppi100ddddd" "if (?) Rd = memub(#a6)";
        LoadUnsignedByteTable: Load(1)        "10011101001ttttt--i1jjjjijjddddd" "Rd = memub(Rt<<#u2+#A6)";
        LoadHalf: Load(2)                     "10010ii1010sssss--iiiiiiiiiddddd" "Rd = memh(Rs+#s11:1x)",
                                              "01000!n1010sssss--0ppiiiiiiddddd" "if (?) Rd = memh(Rs+#u6:1x)";
        LoadHalfIndexed: Load(2)              "00111010010sssss--ittttti00ddddd" "Rd = memh(Rs+Rt<<#u2)",
                                              "001100n!010sssss--itttttippddddd" "if (?) Rd = memh(Rs+Rt<<#u2)";
        LoadHalfPostInc: Load(2)              "10011011010xxxxx--00000iiiiddddd" "Rd = memh(Rx++#s4:1)",
                                              "10011011010xxxxx--1n!ppiiiiddddd" "if (?) Rd = memh(Rx++#s4:1)";
        LoadHalfAbsolute: Load(2)             "0100100101000000--000iiiiiiddddd" "Rd = memh(#a6)",
                                              "10011111010iiiii--1n!ppi100ddddd" "if (?) Rd = memh(#a6)";
        LoadHalfTable: Load(2)                "10011101010ttttt--i1jjjjijjddddd" "Rd = memh(Rt<<#u2+#A6)";
        LoadUnsignedHalf: Load(2)             "10010ii1011sssss--iiiiiiiiiddddd" "Rd = memuh(Rs+#s11:1x)",
                                              "01000!n1011sssss--0ppiiiiiiddddd" "if (?) Rd = memuh(Rs+#u6:1x)";
        LoadUnsignedHalfIndexed: Load(2)      "00111010011sssss--ittttti00ddddd" "Rd = memuh(Rs+Rt<<#u2)",
                                              "001100n!011sssss--itttttippddddd" "if (?) Rd = memuh(Rs+Rt<<#u2)";
        LoadUnsignedHalfPostInc: Load(2)      "10011011011xxxxx--00000iiiiddddd" "Rd = memuh(Rx++#s4:1)",
                                              "10011011011xxxxx--1n!ppiiiiddddd" "if (?) Rd = memuh(Rx++#s4:1)";
        LoadUnsignedHalfAbsolute: Load(2)     "0100100101100000--000iiiiiiddddd" "Rd = memuh(#a6)",
                                              "10011111011iiiii--1n!ppi100ddddd" "if (?) Rd = memuh(#a6)";
        LoadUnsignedHalfTable: Load(2)        "10011101011ttttt--i1jjjjijjddddd" "Rd = memuh(Rt<<#u2+#A6)";
        LoadWord: Load(4)                     "10010ii1100sssss--iiiiiiiiiddddd" "Rd = memw(Rs+#s11:2x)",
                                              "01000!n1100sssss--0ppiiiiiiddddd" "if (?) Rd = memw(Rs+#u6:2x)";
        LoadWordIndexed: Load(4)              "00111010100sssss--ittttti00ddddd" "Rd = memw(Rs+Rt<<#u2)",
                                              "001100n!100sssss--itttttippddddd" "if (?) Rd = memw(Rs+Rt<<#u2)";
        LoadWordPostInc: Load(4)              "10011011100xxxxx--00000iiiiddddd" "Rd = memw(Rx++#s4:2)",
                                              "10011011100xxxxx--1n!ppiiiiddddd" "if (?) Rd = memw(Rx++#s4:2)";
        LoadWordAbsolute: Load(4)             "0100100110000000--000iiiiiiddddd" "Rd = memw(#a6)",
                                              "10011111100iiiii--1n!ppi100ddddd" "if (?) Rd = memw(#a6)";
        LoadWordTable: Load(4)                "10011101100ttttt--i1jjjjijjddddd" "Rd = memw(Rt<<#u2+#A6)";
        LoadPair: Load(8)                     "10010ii1110sssss--iiiiiiiiidddd0" "Rdd = memd(Rs+#s11:3x)",
                                              "01000!n1110sssss--0ppiiiiiidddd0" "if (?) Rdd = memd(Rs+#u6:3x)";
        LoadPairIndexed: Load(8)              "00111010110sssss--ittttti00dddd0" "Rdd = memd(Rs+Rt<<#u2)",
                                              "001100n!110sssss--itttttippdddd0" "if (?) Rdd = memd(Rs+Rt<<#u2)";
        LoadPairPostInc: Load(8)              "10011011110xxxxx--00000iiiidddd0" "Rdd = memd(Rx++#s4:3)",
                                              "10011011110xxxxx--1n!ppiiiidddd0" "if (?) Rdd = memd(Rx++#s4:3)";
        LoadPairAbsolute: Load(8)             "0100100111000000--000iiiiiidddd0" "Rdd = memd(#a6)",
                                              "10011111110iiiii--1n!ppi100dddd0" "if (?) Rdd = memd(#a6)";
        LoadPairTable: Load(8)                "10011101110ttttt--i1jjjjijjdddd0" "Rdd = memd(Rt<<#u2+#A6)";
        StoreByte: Store(1)                   "10100ii1000sssss--itttttiiiiiiii" "memb(Rs+#s11x) = Rt",
                                              "01000!n0000sssss--itttttiiiii0pp" "if (?) memb(Rs+#u6x) = Rt",
                                              "10100ii1101sssss--i00tt0iiiiiiii" "memb(Rs+#s11x) = Nt.new",
                                              "01000!n0101sssss--i00tt0iiiii0pp" "if (?) memb(Rs+#u6x) = Nt.new";
        StoreByteIndexed: Store(1)            "00111011000sssss--iuuuuui00ttttt" "memb(Rs+Ru<<#u2) = Rt",
                                              "001101n!000sssss--iuuuuuippttttt" "if (?) memb(Rs+Ru<<#u2) = Rt",
                                              "00111011101sssss--iuuuuui0000tt0" "memb(Rs+Ru<<#u2) = Nt.new",
                                              "001101n!101sssss--iuuuuuipp00tt0" "if (?) memb(Rs+Ru<<#u2) = Nt.new";
        StoreBytePostInc: Store(1)            "10101011000xxxxx--0ttttt0iiii000" "memb(Rx++#s4) = Rt",
                                              "10101011000xxxxx--1tttttniiii!pp" "if (?) memb(Rx++#s4) = Rt",
                                              "10101011101xxxxx--000tt00iiii000" "memb(Rx++#s4) = Nt.new",
                                              "10101011101xxxxx--100tt0niiii!pp" "if (?) memb(Rx++#s4) = Nt.new";
        StoreByteAbsolute: Store(1)           "0100100000000000--0ttttt00iiiiii" "memb(#a6) = Rt",
                                              "10101111000000ii--nttttt1iiii!pp" "if (?) memb(#a6) = Rt",
                                              "0100100010100000--000tt000iiiiii" "memb(#a6) = Nt.new",
                                              "10101111101000ii--n00tt01iiii!pp" "if (?) memb(#a6) = Nt.new";
        StoreByteTable: Store(1)              "10101101000uuuuu--ittttt1ijjjjjj" "memb(Ru<<#u2+#A6) = Rt",
                                              "10101101101uuuuu--i00tt01ijjjjjj" "memb(Ru<<#u2+#A6) = Nt.new";
        StoreByteImm: Store(1)                "00111100000sssss--jiiiiiijjjjjjj" "memb(Rs+#u6) = #S8x",
                                              "0011100n!00sssss--jiiiiiippjjjjj" "if (?) memb(Rs+#u6) = #S6x";
        AddToByte: Update(1)                  "00111110000sssss--0iiiiii00ttttt" "memb(Rs+#u6x) += Rt";
        SubFromByte: Update(1)                "00111110000sssss--0iiiiii01ttttt" "memb(Rs+#u6x) -= Rt";
        AndToByte: Update(1)                  "00111110000sssss--0iiiiii10ttttt" "memb(Rs+#u6x) &= Rt";
        OrToByte: Update(1)                   "00111110000sssss--0iiiiii11ttttt" "memb(Rs+#u6x) |= Rt";
        AddImmToByte: Update(1)               "00111111000sssss--0iiiiii00jjjjj" "memb(Rs+#u6x) += #U5";
        SubImmFromByte: Update(1)             "00111111000sssss--0iiiiii01jjjjj" "memb(Rs+#u6x) -= #U5";
        StoreHalf: Store(2)                   "10100ii1010sssss--itttttiiiiiiii" "memh(Rs+#s11:1x) = Rt",
                                              "01000!n0010sssss--itttttiiiii0pp" "if (?) memh(Rs+#u6:1x) = Rt",
                                              "10100ii1101sssss--i01tt0iiiiiiii" "memh(Rs+#s11:1x) = Nt.new",
                                              "01000!n0101sssss--i01tt0iiiii0pp" "if (?) memh(Rs+#u6:1x) = Nt.new";
        StoreHalfIndexed: Store(2)            "00111011010sssss--iuuuuui00ttttt" "memh(Rs+Ru<<#u2) = Rt",
                                              "001101n!010sssss--iuuuuuippttttt" "if (?) memh(Rs+Ru<<#u2) = Rt",
                                              "00111011101sssss--iuuuuui0001tt0" "memh(Rs+Ru<<#u2) = Nt.new",
                                              "001101n!101sssss--iuuuuuipp01tt0" "if (?) memh(Rs+Ru<<#u2) = Nt.new";
        StoreHalfPostInc: Store(2)            "10101011010xxxxx--0ttttt0iiii000" "memh(Rx++#s4:1) = Rt",
                                              "10101011010xxxxx--1tttttniiii!pp" "if (?) memh(Rx++#s4:1) = Rt",
                                              "10101011101xxxxx--001tt00iiii000" "memh(Rx++#s4:1) = Nt.new",
                                              "10101011101xxxxx--101tt0niiii!pp" "if (?) memh(Rx++#s4:1) = Nt.new";
        StoreHalfAbsolute: Store(2)           "0100100001000000--0ttttt00iiiiii" "memh(#a6) = Rt",
                                              "10101111010000ii--nttttt1iiii!pp" "if (?) memh(#a6) = Rt",
                                              "0100100010100000--001tt000iiiiii" "memh(#a6) = Nt.new",
                                              "10101111101000ii--n01tt01iiii!pp" "if (?) memh(#a6) = Nt.new";
        StoreHalfTable: Store(2)              "10101101010uuuuu--ittttt1ijjjjjj" "memh(Ru<<#u2+#A6) = Rt",
                                              "10101101101uuuuu--i01tt01ijjjjjj" "memh(Ru<<#u2+#A6) = Nt.new";
        StoreHalfImm: Store(2)                "00111100001sssss--jiiiiiijjjjjjj" "memh(Rs+#u6:1) = #S8x",
                                              "0011100n!01sssss--jiiiiiippjjjjj" "if (?) memh(Rs+#u6:1) = #S6x";
        AddToHalf: Update(2)                  "00111110001sssss--0iiiiii00ttttt" "memh(Rs+#u6:1x) += Rt";
        SubFromHalf: Update(2)                "00111110001sssss--0iiiiii01ttttt" "memh(Rs+#u6:1x) -= Rt";
        AndToHalf: Update(2)                  "00111110001sssss--0iiiiii10ttttt" "memh(Rs+#u6:1x) &= Rt";
        OrToHalf: Update(2)                   "00111110001sssss--0iiiiii11ttttt" "memh(Rs+#u6:1x) |= Rt";
        AddImmToHalf: Update(2)               "00111111001sssss--0iiiiii00jjjjj" "memh(Rs+#u6:1x) += #U5";
        SubImmFromHalf: Update(2)             "00111111001sssss--0iiiiii01jjjjj" "memh(Rs+#u6:1x) -= #U5";
        StoreWord: Store(4)                   "10100ii1100sssss--itttttiiiiiiii" "memw(Rs+#s11:2x) = Rt",
                                              "01000!n0100sssss--itttttiiiii0pp" "if (?) memw(Rs+#u6:2x) = Rt",
                                              "10100ii1101sssss--i10tt0iiiiiiii" "memw(Rs+#s11:2x) = Nt.new",
                                              "01000!n0101sssss--i10tt0iiiii0pp" "if (?) memw(Rs+#u6:2x) = Nt.new";
        StoreWordIndexed: Store(4)            "00111011100sssss--iuuuuui00ttttt" "memw(Rs+Ru<<#u2) = Rt",
                                              "001101n!100sssss--iuuuuuippttttt" "if (?) memw(Rs+Ru<<#u2) = Rt",
                                              "00111011101sssss--iuuuuui0010tt0" "memw(Rs+Ru<<#u2) = Nt.new",
                                              "001101n!101sssss--iuuuuuipp10tt0" "if (?) memw(Rs+Ru<<#u2) = Nt.new";
        StoreWordPostInc: Store(4)            "10101011100xxxxx--0ttttt0iiii000" "memw(Rx++#s4:2) = Rt",
                                              "10101011100xxxxx--1tttttniiii!pp" "if (?) memw(Rx++#s4:2) = Rt",
                                              "10101011101xxxxx--010tt00iiii000" "memw(Rx++#s4:2) = Nt.new",
                                              "10101011101xxxxx--110tt0niiii!pp" "if (?) memw(Rx++#s4:2) = Nt.new";
        StoreWordAbsolute: Store(4)           "0100100010000000--0ttttt00iiiiii" "memw(#a6) = Rt",
                                              "10101111100000ii--nttttt1iiii!pp" "if (?) memw(#a6) = Rt",
                                              "0100100010100000--010tt000iiiiii" "memw(#a6) = Nt.new",
                                              "10101111101000ii--n10tt01iiii!pp" "if (?) memw(#a6) = Nt.new";
        StoreWordTable: Store(4)              "10101101100uuuuu--ittttt1ijjjjjj" "memw(Ru<<#u2+#A6) = Rt",
                                              "10101101101uuuuu--i10tt01ijjjjjj" "memw(Ru<<#u2+#A6) = Nt.new";
        StoreWordImm: Store(4)                "00111100010sssss--jiiiiiijjjjjjj" "memw(Rs+#u6:2) = #S8x",
                                              "0011100n!10sssss--jiiiiiippjjjjj" "if (?) memw(Rs+#u6:2) = #S6x";
        AddToWord: Update(4)                  "00111110010sssss--0iiiiii00ttttt" "memw(Rs+#u6:2x) += Rt";
        SubFromWord: Update(4)                "00111110010sssss--0iiiiii01ttttt" "memw(Rs+#u6:2x) -= Rt";
        AndToWord: Update(4)                  "00111110010sssss--0iiiiii10ttttt" "memw(Rs+#u6:2x) &= Rt";
        OrToWord: Update(4)                   "00111110010sssss--0iiiiii11ttttt" "memw(Rs+#u6:2x) |= Rt";
        AddImmToWord: Update(4)               "00111111010sssss--0iiiiii00jjjjj" "memw(Rs+#u6:2x) += #U5";
        SubImmFromWord: Update(4)             "00111111010sssss--0iiiiii01jjjjj" "memw(Rs+#u6:2x) -= #U5";
        StorePair: Store(8)                   "10100ii1110sssss--itttt0iiiiiiii" "memd(Rs+#s11:3x) = Rtt",
                                              "01000!n0110sssss--itttt0iiiii0pp" "if (?) memd(Rs+#u6:3x) = Rtt";
        StorePairIndexed: Store(8)            "00111011110sssss--iuuuuui00tttt0" "memd(Rs+Ru<<#u2) = Rtt",
                                              "001101n!110sssss--iuuuuuipptttt0" "if (?) memd(Rs+Ru<<#u2) = Rtt";
        StorePairPostInc: Store(8)            "10101011110xxxxx--0tttt00iiii000" "memd(Rx++#s4:3) = Rtt",
                                              "10101011110xxxxx--1tttt0niiii!pp" "if (?) memd(Rx++#s4:3) = Rtt";
        StorePairAbsolute: Store(8)           "0100100011000000--0tttt000iiiiii" "memd(#a6) = Rtt",
                                              "10101111110000ii--ntttt01iiii!pp" "if (?) memd(#a6) = Rtt";
        StorePairTable: Store(8)              "10101101110uuuuu--itttt01ijjjjjj" "memd(Ru<<#u2+#A6) = Rtt";
        LoadWordLocked: LoadLocked(4)         "10010010000sssss--000000000ddddd" "Rd = memw_locked(Rs)";
        LoadPairLocked: LoadLocked(8)         "10010010000sssss--010000000dddd0" "Rdd = memd_locked(Rs)";
        StoreWordConditional: StoreConditional(4)
                                              "10100000101sssss--0ttttt000000dd" "memw_locked(Rs,Pd) = Rt";
        StorePairConditional: StoreConditional(8)
                                              "10100000111sssss--0tttt0000000dd" "memd_locked(Rs,Pd) = Rtt";
        ZeroCacheLine: Cache                  "10100000110sssss--00000000000000" "dczeroa(Rs)";
        CleanCacheLine: Cache                 "10100000010sssss--00000000000000" "dccleaninva(Rs)";
        InvalidateCodeLine: Solo              "01010110110sssss--00000000000000" "icinva(Rs)";
        Barrier: Solo                         "1010100000000000--00000000000000" "barrier";
        SyncMemory: Solo                      "1010100001000000--00000000000000" "syncht";
        SyncInstructions: Solo                "0101011111000000--00000000000010" "isync";
        Pause: Solo                           "0101010001000000--0iiiii000iii00" "pause(#u8)";
        Trap: Solo                            "0101010000000000--0iiiii000iii00" "trap0(#u8)";
        Breakpoint: Solo                      "0110110000100000--00000000000000" "brkpt";
    } };
}
