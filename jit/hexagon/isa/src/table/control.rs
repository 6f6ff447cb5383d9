//! Branches, calls, frames, hardware loops and control registers.

macro_rules! control_rows {
    ($next:ident $($rest:ident)*; $($rows:tt)*) => { $next! { $($rest)*; $($rows)*
        Jump: Jump                            "0101100iiiiiiiii--iiiiiiiiiiiii0" "jump #r22:2x",
                                              "01011100ii!iiiii--ihn0ppiiiiiii0" "if (?) jump@ #r15:2x";
        Call: Call                            "0101101iiiiiiiii--iiiiiiiiiiiii0" "call #r22:2x",
                                              "01011101ii!iiiii--i000ppiiiiiii0" "if (?) call #r15:2x";
        JumpReg: JumpRegister                 "01010010100sssss--00000000000000" "jumpr Rs",
                                              "0101001101!sssss--0hn0pp00000000" "if (?) jumpr@ Rs";
        CallReg: CallRegister                 "01010000101sssss--00000000000000" "callr Rs",
                                              "0101000100!sssss--0000pp00000000" "if (?) callr Rs";
        AllocFrame: AllocFrame                "1010000010011101--000iiiiiiiiiii" "allocframe(#u11:3)";
        DeallocFrame: DeallocFrame            "1001000000011110--00000000011110" "deallocframe";
        DeallocReturn: Return                 "1001011000011110--00000000011110" "dealloc_return",
                                              "1001011000011110--!hn0pp00011110" "if (?) dealloc_return@";
        Loop0: Control                        "01100000000sssss--0iiiii000ii000" "loop0(#r7:2x,Rs)";
        Loop0Imm: Control                     "01101001000jjjjj--0iiiiijjjii0jj" "loop0(#r7:2x,#U10)";
        Loop1: Control                        "01100000001sssss--0iiiii000ii000" "loop1(#r7:2x,Rs)";
        Loop1Imm: Control                     "01101001001jjjjj--0iiiiijjjii0jj" "loop1(#r7:2x,#U10)";
        AddPc: Control                        "0110101001001001--0iiiiii00ddddd" "Rd = add(pc,#u6x)";
        ControlToReg: Control                 "01101010000sssss--000000000ddddd" "Rd = Cs";
        RegToControl: Control                 "01100010001sssss--000000000ddddd" "Cd = Rs";
        ControlToPair: Control                "01101000000ssss0--000000000dddd0" "Rdd = Css";
        PairToControl: Control                "01100011001ssss0--000000000dddd0" "Cdd = Rss";
        MoveAndJump: MoveJump                 "0001011100iissss--00ddddiiiiiii0" "Ld = Ls; jump #r9:2x";
        MoveImmAndJump: MoveJump              "0001011000iidddd--jjjjjjiiiiiii0" "Ld = #U6; jump #r9:2x";
        CompoundJumpEq: CompoundJump
                                            "000101000!iissss--hpttttiiiiiii0" "$ = cmp.eq(Ls,Lt); if (?) jump@ #r9:2x";
        CompoundJumpGt: CompoundJump
                                            "000101001!iissss--hpttttiiiiiii0" "$ = cmp.gt(Ls,Lt); if (?) jump@ #r9:2x";
        CompoundJumpGtu: CompoundJump
                                           "000101010!iissss--hpttttiiiiiii0" "$ = cmp.gtu(Ls,Lt); if (?) jump@ #r9:2x";
        CompoundJumpEqImm: CompoundJump
                                           "000100p00!iissss--hjjjjjiiiiiii0" "$ = cmp.eq(Ls,#U5); if (?) jump@ #r9:2x";
        CompoundJumpGtImm: CompoundJump
                                           "000100p01!iissss--hjjjjjiiiiiii0" "$ = cmp.gt(Ls,#U5); if (?) jump@ #r9:2x";
        CompoundJumpGtuImm: CompoundJump
                                          "000100p10!iissss--hjjjjjiiiiiii0" "$ = cmp.gtu(Ls,#U5); if (?) jump@ #r9:2x";
        CompoundJumpEqMinusOne: CompoundJump
                                           "000100p11!iissss--h00000iiiiiii0" "$ = cmp.eq(Ls,#-1); if (?) jump@ #r9:2x";
        CompoundJumpGtMinusOne: CompoundJump
                                           "000100p11!iissss--h00001iiiiiii0" "$ = cmp.gt(Ls,#-1); if (?) jump@ #r9:2x";
        CompoundJumpOdd: CompoundJump
                                            "000100p11!iissss--h00011iiiiiii0" "$ = tstbit(Ls,#0); if (?) jump@ #r9:2x";
        NewValueJumpEq: NewValueJump          "001000000!ii0ss0--htttttiiiiiii0" "if (%cmp.eq(Ns.new,Rt)) jump@ #r9:2x";
        NewValueJumpGt: NewValueJump          "001000001!ii0ss0--htttttiiiiiii0" "if (%cmp.gt(Ns.new,Rt)) jump@ #r9:2x";
        NewValueJumpGtu: NewValueJump
                                             "001000010!ii0ss0--htttttiiiiiii0" "if (%cmp.gtu(Ns.new,Rt)) jump@ #r9:2x";
        NewValueJumpLt: NewValueJump          "001000011!ii0ss0--htttttiiiiiii0" "if (%cmp.gt(Rt,Ns.new)) jump@ #r9:2x";
        NewValueJumpLtu: NewValueJump
                                             "001000100!ii0ss0--htttttiiiiiii0" "if (%cmp.gtu(Rt,Ns.new)) jump@ #r9:2x";
        NewValueJumpEqImm: NewValueJump
                                             "001001000!ii0ss0--hjjjjjiiiiiii0" "if (%cmp.eq(Ns.new,#U5)) jump@ #r9:2x";
        NewValueJumpGtImm: NewValueJump
                                             "001001001!ii0ss0--hjjjjjiiiiiii0" "if (%cmp.gt(Ns.new,#U5)) jump@ #r9:2x";
        NewValueJumpGtuImm: NewValueJump
                                            "001001010!ii0ss0--hjjjjjiiiiiii0" "if (%cmp.gtu(Ns.new,#U5)) jump@ #r9:2x";
        NewValueJumpEqMinusOne: NewValueJump
                                             "001001100!ii0ss0--h00000iiiiiii0" "if (%cmp.eq(Ns.new,#-1)) jump@ #r9:2x";
        NewValueJumpGtMinusOne: NewValueJump
                                             "001001101!ii0ss0--h00000iiiiiii0" "if (%cmp.gt(Ns.new,#-1)) jump@ #r9:2x";
        NewValueJumpOdd: NewValueJump         "001001011!ii0ss0--h00000iiiiiii0" "if (%tstbit(Ns.new,#0)) jump@ #r9:2x";
    } };
}
