//! Integer HVX instructions on 128-byte vectors.

macro_rules! vector_rows {
    ($next:ident $($rest:ident)*; $($rows:tt)*) => { $next! { $($rest)*; $($rows)*
        VLoad: VectorLoad                     "00101000000ttttt--i00iii000ddddd" "Vd = vmem(Rt+#s4)",
                                              "00101000100ttttt--ippiii01!ddddd" "if (?) Vd = vmem(Rt+#s4)";
        VLoadUnaligned: VectorLoadUnaligned   "00101000000ttttt--i00iii111ddddd" "Vd = vmemu(Rt+#s4)";
        VStore: VectorStore                   "00101000001ttttt--i00iii000sssss" "vmem(Rt+#s4) = Vs",
                                              "00101000101ttttt--ippiii00!sssss" "if (?) vmem(Rt+#s4) = Vs",
                                              "00101000001ttttt--i00iii00100ss0" "vmem(Rt+#s4) = Os.new";
        VStoreUnaligned: VectorStoreUnaligned "00101000001ttttt--i00iii111sssss" "vmemu(Rt+#s4) = Vs",
                                              "00101000101ttttt--ippiii11!sssss" "if (?) vmemu(Rt+#s4) = Vs";
        VStoreMasked: VectorStore             "00101000100ttttt--ivviii000sssss" "if (Qv) vmem(Rt+#s4) = Vs";
        VStoreMaskedNot: VectorStore          "00101000100ttttt--ivviii001sssss" "if (!Qv) vmem(Rt+#s4) = Vs";
        VLoadPostInc: VectorLoad              "00101001000xxxxx--000iii000ddddd" "Vd = vmem(Rx++#s3)",
                                              "00101001100xxxxx--0ppiii01!ddddd" "if (?) Vd = vmem(Rx++#s3)";
        VLoadUnalignedPostInc: VectorLoadUnaligned
                                              "00101001000xxxxx--000iii111ddddd" "Vd = vmemu(Rx++#s3)";
        VStorePostInc: VectorStore            "00101001001xxxxx--000iii000sssss" "vmem(Rx++#s3) = Vs",
                                              "00101001101xxxxx--0ppiii00!sssss" "if (?) vmem(Rx++#s3) = Vs",
                                              "00101001001xxxxx--000iii00100ss0" "vmem(Rx++#s3) = Os.new";
        VStoreUnalignedPostInc: VectorStoreUnaligned
                                              "00101001001xxxxx--000iii111sssss" "vmemu(Rx++#s3) = Vs",
                                              "00101001101xxxxx--0ppiii11!sssss" "if (?) vmemu(Rx++#s3) = Vs";
        VStoreMaskedPostInc: VectorStore      "00101001100xxxxx--0vviii000sssss" "if (Qv) vmem(Rx++#s3) = Vs";
        VStoreMaskedNotPostInc: VectorStore   "00101001100xxxxx--0vviii001sssss" "if (!Qv) vmem(Rx++#s3) = Vs";
        VMove: VectorAlu                      "0001111000000011--1uuuuu111ddddd" "Vd = Vu";
        VAnd: VectorAlu                       "00011100001vvvvv--0uuuuu101ddddd" "Vd = vand(Vu,Vv)";
        VOr: VectorAlu                        "00011100001vvvvv--0uuuuu110ddddd" "Vd = vor(Vu,Vv)";
        VXor: VectorAlu                       "00011100001vvvvv--0uuuuu111ddddd" "Vd = vxor(Vu,Vv)";
        VNot: VectorAlu                       "0001111000000000--0uuuuu100ddddd" "Vd = vnot(Vu)";
        VMux: VectorAlu                       "00011110111vvvvv--1uuuuu0ttddddd" "Vd = vmux(Qt,Vu,Vv)";
        VKeepMasked: VectorAlu                "00011110vv000011--1uuuuu000ddddd" "Vd = vand(Qv,Vu)";
        VKeepUnmasked: VectorAlu              "00011110vv000011--1uuuuu001ddddd" "Vd = vand(!Qv,Vu)";
        VAddByte: VectorAlu                   "00011111101vvvvv--0uuuuu110ddddd" "Vd.b = vadd(Vu.b,Vv.b)";
        VAddSaturateByte: VectorAlu           "00011111000vvvvv--0uuuuu000ddddd" "Vd.b = vadd(Vu.b,Vv.b):sat";
        VAddSaturateUnsignedByte: VectorAlu   "00011100010vvvvv--0uuuuu001ddddd" "Vd.ub = vadd(Vu.ub,Vv.ub):sat";
        VAddPairByte: VectorAluDouble         "00011100011vvvv0--0uuuu0100dddd0" "Vdd.b = vadd(Vuu.b,Vvv.b)";
        VSubByte: VectorAlu                   "00011100010vvvvv--0uuuuu101ddddd" "Vd.b = vsub(Vu.b,Vv.b)";
        VSubSaturateByte: VectorAlu           "00011111001vvvvv--0uuuuu010ddddd" "Vd.b = vsub(Vu.b,Vv.b):sat";
        VSubSaturateUnsignedByte: VectorAlu   "00011100011vvvvv--0uuuuu000ddddd" "Vd.ub = vsub(Vu.ub,Vv.ub):sat";
        VSubPairByte: VectorAluDouble         "00011100100vvvv0--0uuuu0011dddd0" "Vdd.b = vsub(Vuu.b,Vvv.b)";
        VAbsByte: VectorAlu                   "0001111000000001--0uuuuu100ddddd" "Vd.b = vabs(Vu.b)";
        VCmpEqByte: VectorAlu                 "00011111100vvvvv--0uuuuu000000dd" "Qd = vcmp.eq(Vu.b,Vv.b)";
        VAddHalf: VectorAlu                   "00011111101vvvvv--0uuuuu111ddddd" "Vd.h = vadd(Vu.h,Vv.h)";
        VAddSaturateHalf: VectorAlu           "00011100010vvvvv--0uuuuu011ddddd" "Vd.h = vadd(Vu.h,Vv.h):sat";
        VAddSaturateUnsignedHalf: VectorAlu   "00011100010vvvvv--0uuuuu010ddddd" "Vd.uh = vadd(Vu.uh,Vv.uh):sat";
        VAddPairHalf: VectorAluDouble         "00011100011vvvv0--0uuuu0101dddd0" "Vdd.h = vadd(Vuu.h,Vvv.h)";
        VSubHalf: VectorAlu                   "00011100010vvvvv--0uuuuu110ddddd" "Vd.h = vsub(Vu.h,Vv.h)";
        VSubSaturateHalf: VectorAlu           "00011100011vvvvv--0uuuuu010ddddd" "Vd.h = vsub(Vu.h,Vv.h):sat";
        VSubSaturateUnsignedHalf: VectorAlu   "00011100011vvvvv--0uuuuu001ddddd" "Vd.uh = vsub(Vu.uh,Vv.uh):sat";
        VSubPairHalf: VectorAluDouble         "00011100100vvvv0--0uuuu0100dddd0" "Vdd.h = vsub(Vuu.h,Vvv.h)";
        VAbsHalf: VectorAlu                   "0001111000000000--0uuuuu000ddddd" "Vd.h = vabs(Vu.h)";
        VCmpEqHalf: VectorAlu                 "00011111100vvvvv--0uuuuu000001dd" "Qd = vcmp.eq(Vu.h,Vv.h)";
        VAddWord: VectorAlu                   "00011100010vvvvv--0uuuuu000ddddd" "Vd.w = vadd(Vu.w,Vv.w)";
        VAddSaturateWord: VectorAlu           "00011100010vvvvv--0uuuuu100ddddd" "Vd.w = vadd(Vu.w,Vv.w):sat";
        VAddSaturateUnsignedWord: VectorAlu   "00011111011vvvvv--0uuuuu001ddddd" "Vd.uw = vadd(Vu.uw,Vv.uw):sat";
        VAddPairWord: VectorAluDouble         "00011100011vvvv0--0uuuu0110dddd0" "Vdd.w = vadd(Vuu.w,Vvv.w)";
        VSubWord: VectorAlu                   "00011100010vvvvv--0uuuuu111ddddd" "Vd.w = vsub(Vu.w,Vv.w)";
        VSubSaturateWord: VectorAlu           "00011100011vvvvv--0uuuuu011ddddd" "Vd.w = vsub(Vu.w,Vv.w):sat";
        VSubSaturateUnsignedWord: VectorAlu   "00011111110vvvvv--0uuuuu100ddddd" "Vd.uw = vsub(Vu.uw,Vv.uw):sat";
        VSubPairWord: VectorAluDouble         "00011100100vvvv0--0uuuu0101dddd0" "Vdd.w = vsub(Vuu.w,Vvv.w)";
        VAbsWord: VectorAlu                   "0001111000000000--0uuuuu010ddddd" "Vd.w = vabs(Vu.w)";
        VCmpEqWord: VectorAlu                 "00011111100vvvvv--0uuuuu000010dd" "Qd = vcmp.eq(Vu.w,Vv.w)";
        VCmpGtByte: VectorAlu                 "00011111100vvvvv--0uuuuu000100dd" "Qd = vcmp.gt(Vu.b,Vv.b)";
        VAverageByte: VectorAlu               "00011111000vvvvv--1uuuuu100ddddd" "Vd.b = vavg(Vu.b,Vv.b)";
        VAverageRoundByte: VectorAlu          "00011111000vvvvv--1uuuuu101ddddd" "Vd.b = vavg(Vu.b,Vv.b):rnd";
        VMinByte: VectorAlu                   "00011111001vvvvv--0uuuuu100ddddd" "Vd.b = vmin(Vu.b,Vv.b)";
        VMaxByte: VectorAlu                   "00011111001vvvvv--0uuuuu101ddddd" "Vd.b = vmax(Vu.b,Vv.b)";
        VCmpGtHalf: VectorAlu                 "00011111100vvvvv--0uuuuu000101dd" "Qd = vcmp.gt(Vu.h,Vv.h)";
        VAverageHalf: VectorAlu               "00011100110vvvvv--0uuuuu110ddddd" "Vd.h = vavg(Vu.h,Vv.h)";
        VAverageRoundHalf: VectorAlu          "00011100111vvvvv--0uuuuu101ddddd" "Vd.h = vavg(Vu.h,Vv.h):rnd";
        VMinHalf: VectorAlu                   "00011111000vvvvv--0uuuuu011ddddd" "Vd.h = vmin(Vu.h,Vv.h)";
        VMaxHalf: VectorAlu                   "00011111000vvvvv--0uuuuu111ddddd" "Vd.h = vmax(Vu.h,Vv.h)";
        VCmpGtWord: VectorAlu                 "00011111100vvvvv--0uuuuu000110dd" "Qd = vcmp.gt(Vu.w,Vv.w)";
        VAverageWord: VectorAlu               "00011100110vvvvv--0uuuuu111ddddd" "Vd.w = vavg(Vu.w,Vv.w)";
        VAverageRoundWord: VectorAlu          "00011100111vvvvv--0uuuuu110ddddd" "Vd.w = vavg(Vu.w,Vv.w):rnd";
        VMinWord: VectorAlu                   "00011111000vvvvv--0uuuuu100ddddd" "Vd.w = vmin(Vu.w,Vv.w)";
        VMaxWord: VectorAlu                   "00011111001vvvvv--0uuuuu000ddddd" "Vd.w = vmax(Vu.w,Vv.w)";
        VCmpGtUnsignedByte: VectorAlu         "00011111100vvvvv--0uuuuu001000dd" "Qd = vcmp.gt(Vu.ub,Vv.ub)";
        VAverageUnsignedByte: VectorAlu       "00011100110vvvvv--0uuuuu100ddddd" "Vd.ub = vavg(Vu.ub,Vv.ub)";
        VAverageRoundUnsignedByte: VectorAlu  "00011100111vvvvv--0uuuuu011ddddd" "Vd.ub = vavg(Vu.ub,Vv.ub):rnd";
        VMinUnsignedByte: VectorAlu           "00011111000vvvvv--0uuuuu001ddddd" "Vd.ub = vmin(Vu.ub,Vv.ub)";
        VMaxUnsignedByte: VectorAlu           "00011111000vvvvv--0uuuuu101ddddd" "Vd.ub = vmax(Vu.ub,Vv.ub)";
        VCmpGtUnsignedHalf: VectorAlu         "00011111100vvvvv--0uuuuu001001dd" "Qd = vcmp.gt(Vu.uh,Vv.uh)";
        VAverageUnsignedHalf: VectorAlu       "00011100110vvvvv--0uuuuu101ddddd" "Vd.uh = vavg(Vu.uh,Vv.uh)";
        VAverageRoundUnsignedHalf: VectorAlu  "00011100111vvvvv--0uuuuu100ddddd" "Vd.uh = vavg(Vu.uh,Vv.uh):rnd";
        VMinUnsignedHalf: VectorAlu           "00011111000vvvvv--0uuuuu010ddddd" "Vd.uh = vmin(Vu.uh,Vv.uh)";
        VMaxUnsignedHalf: VectorAlu           "00011111000vvvvv--0uuuuu110ddddd" "Vd.uh = vmax(Vu.uh,Vv.uh)";
        VCmpGtUnsignedWord: VectorAlu         "00011111100vvvvv--0uuuuu001010dd" "Qd = vcmp.gt(Vu.uw,Vv.uw)";
        VAverageUnsignedWord: VectorAlu       "00011111000vvvvv--1uuuuu010ddddd" "Vd.uw = vavg(Vu.uw,Vv.uw)";
        VAverageRoundUnsignedWord: VectorAlu  "00011111000vvvvv--1uuuuu011ddddd" "Vd.uw = vavg(Vu.uw,Vv.uw):rnd";
        VAbsDiffUnsignedByte: VectorMultiply  "00011100110vvvvv--0uuuuu000ddddd" "Vd.ub = vabsdiff(Vu.ub,Vv.ub)";
        VAbsDiffHalf: VectorMultiply          "00011100110vvvvv--0uuuuu001ddddd" "Vd.uh = vabsdiff(Vu.h,Vv.h)";
        VAbsDiffUnsignedHalf: VectorMultiply  "00011100110vvvvv--0uuuuu010ddddd" "Vd.uh = vabsdiff(Vu.uh,Vv.uh)";
        VAbsDiffWord: VectorMultiply          "00011100110vvvvv--0uuuuu011ddddd" "Vd.uw = vabsdiff(Vu.w,Vv.w)";
        VShuffleEvenByte: VectorAlu           "00011111010vvvvv--0uuuuu001ddddd" "Vd.b = vshuffe(Vu.b,Vv.b)";
        VShuffleOddByte: VectorAlu            "00011111010vvvvv--0uuuuu010ddddd" "Vd.b = vshuffo(Vu.b,Vv.b)";
        VShuffleEvenHalf: VectorAlu           "00011111010vvvvv--0uuuuu011ddddd" "Vd.h = vshuffe(Vu.h,Vv.h)";
        VShuffleOddHalf: VectorAlu            "00011111010vvvvv--0uuuuu100ddddd" "Vd.h = vshuffo(Vu.h,Vv.h)";
        VSaturateHalfToUnsignedByte: VectorAlu
                                              "00011111011vvvvv--0uuuuu010ddddd" "Vd.ub = vsat(Vu.h,Vv.h)";
        VSaturateWordToHalf: VectorAlu        "00011111011vvvvv--0uuuuu011ddddd" "Vd.h = vsat(Vu.w,Vv.w)";
        VCombine: VectorAluDouble             "00011111010vvvvv--0uuuuu111dddd0" "Vdd = vcombine(Vu,Vv)";
        VSignExtendByte: VectorAluDouble      "0001111000000010--0uuuuu011dddd0" "Vdd.h = vsxt(Vu.b)";
        VSignExtendHalf: VectorAluDouble      "0001111000000010--0uuuuu100dddd0" "Vdd.w = vsxt(Vu.h)";
        VZeroExtendByte: VectorAluDouble      "0001111000000010--0uuuuu001dddd0" "Vdd.uh = vzxt(Vu.ub)";
        VZeroExtendHalf: VectorAluDouble      "0001111000000010--0uuuuu010dddd0" "Vdd.uw = vzxt(Vu.uh)";
        MaskAnd: VectorAluDouble              "00011110tt000011--0000ss000000dd" "Qd = and(Qs,Qt)";
        MaskAndNot: VectorAluDouble           "00011110tt000011--0000ss000101dd" "Qd = and(Qs,!Qt)";
        MaskOr: VectorAluDouble               "00011110tt000011--0000ss000001dd" "Qd = or(Qs,Qt)";
        MaskXor: VectorAluDouble              "00011110tt000011--0000ss000011dd" "Qd = xor(Qs,Qt)";
        MaskNot: VectorAlu                    "0001111000000011--0000ss000010dd" "Qd = not(Qs)";
        MaskFirst: VectorPermute              "00011001101ttttt--000000010001dd" "Qd = vsetq(Rt)";
        MaskFirstOrAll: VectorPermute         "00011001101ttttt--000000010011dd" "Qd = vsetq2(Rt)";
        VAlign: VectorPermute                 "00011011vvvvvttt--0uuuuu000ddddd" "Vd = valign(Vu,Vv,Kt)";
        VAlignImm: VectorPermute              "00011110001vvvvv--1uuuuuiiiddddd" "Vd = valign(Vu,Vv,#u3)";
        VAlignLeft: VectorPermute             "00011011vvvvvttt--0uuuuu001ddddd" "Vd = vlalign(Vu,Vv,Kt)";
        VAlignLeftImm: VectorPermute          "00011110011vvvvv--1uuuuuiiiddddd" "Vd = vlalign(Vu,Vv,#u3)";
        VRotate: VectorPermute                "00011001011ttttt--0uuuuu001ddddd" "Vd = vror(Vu,Rt)";
        VDelta: VectorPermute                 "00011111001vvvvv--0uuuuu001ddddd" "Vd = vdelta(Vu,Vv)";
        VReverseDelta: VectorPermute          "00011111001vvvvv--0uuuuu011ddddd" "Vd = vrdelta(Vu,Vv)";
        VDealByte: VectorPermute              "0001111000000000--0uuuuu111ddddd" "Vd.b = vdeal(Vu.b)";
        VDealHalf: VectorPermute              "0001111000000000--0uuuuu110ddddd" "Vd.h = vdeal(Vu.h)";
        VShuffleByte: VectorPermute           "0001111000000010--0uuuuu000ddddd" "Vd.b = vshuff(Vu.b)";
        VShuffleHalf: VectorPermute           "0001111000000001--0uuuuu111ddddd" "Vd.h = vshuff(Vu.h)";
        VPackEvenByte: VectorPermute          "00011111110vvvvv--0uuuuu010ddddd" "Vd.b = vpacke(Vu.h,Vv.h)";
        VPackOddByte: VectorPermute           "00011111111vvvvv--0uuuuu001ddddd" "Vd.b = vpacko(Vu.h,Vv.h)";
        VPackEvenHalf: VectorPermute          "00011111110vvvvv--0uuuuu011ddddd" "Vd.h = vpacke(Vu.w,Vv.w)";
        VPackOddHalf: VectorPermute           "00011111111vvvvv--0uuuuu010ddddd" "Vd.h = vpacko(Vu.w,Vv.w)";
        VPackSaturateByte: VectorPermute      "00011111110vvvvv--0uuuuu110ddddd" "Vd.b = vpack(Vu.h,Vv.h):sat";
        VPackSaturateUnsignedByte: VectorPermute
                                              "00011111110vvvvv--0uuuuu101ddddd" "Vd.ub = vpack(Vu.h,Vv.h):sat";
        VPackSaturateHalf: VectorPermute      "00011111111vvvvv--0uuuuu000ddddd" "Vd.h = vpack(Vu.w,Vv.w):sat";
        VPackSaturateUnsignedHalf: VectorPermute
                                              "00011111110vvvvv--0uuuuu111ddddd" "Vd.uh = vpack(Vu.w,Vv.w):sat";
        VShuffle: VectorPermuteShift          "00011011vvvvvttt--1uuuuu011dddd0" "Vdd = vshuff(Vu,Vv,Kt)";
        VDeal: VectorPermuteShift             "00011011vvvvvttt--1uuuuu100dddd0" "Vdd = vdeal(Vu,Vv,Kt)";
        VUnpackByte: VectorPermuteShift       "0001111000000001--0uuuuu010dddd0" "Vdd.h = vunpack(Vu.b)";
        VUnpackHalf: VectorPermuteShift       "0001111000000001--0uuuuu011dddd0" "Vdd.w = vunpack(Vu.h)";
        VUnpackUnsignedByte: VectorPermuteShift
                                              "0001111000000001--0uuuuu000dddd0" "Vdd.uh = vunpack(Vu.ub)";
        VUnpackUnsignedHalf: VectorPermuteShift
                                              "0001111000000001--0uuuuu001dddd0" "Vdd.uw = vunpack(Vu.uh)";
        VPrefixSumByte: VectorShift           "00011110vv000011--100000010ddddd" "Vd.b = prefixsum(Qv)";
        VAslHalf: VectorShift                 "00011001100ttttt--0uuuuu000ddddd" "Vd.h = vasl(Vu.h,Rt)";
        VAslWord: VectorShift                 "00011001011ttttt--0uuuuu111ddddd" "Vd.w = vasl(Vu.w,Rt)";
        VAsrHalf: VectorShift                 "00011001011ttttt--0uuuuu110ddddd" "Vd.h = vasr(Vu.h,Rt)";
        VAsrWord: VectorShift                 "00011001011ttttt--0uuuuu101ddddd" "Vd.w = vasr(Vu.w,Rt)";
        VLsrByte: VectorShift                 "00011001100ttttt--0uuuuu011ddddd" "Vd.ub = vlsr(Vu.ub,Rt)";
        VLsrHalf: VectorShift                 "00011001100ttttt--0uuuuu010ddddd" "Vd.uh = vlsr(Vu.uh,Rt)";
        VLsrWord: VectorShift                 "00011001100ttttt--0uuuuu001ddddd" "Vd.uw = vlsr(Vu.uw,Rt)";
        VAslWordByVector: VectorShift         "00011111101vvvvv--0uuuuu100ddddd" "Vd.w = vasl(Vu.w,Vv.w)";
        VAsrWordByVector: VectorShift         "00011111101vvvvv--0uuuuu000ddddd" "Vd.w = vasr(Vu.w,Vv.w)";
        VLsrWordByVector: VectorShift         "00011111101vvvvv--0uuuuu001ddddd" "Vd.w = vlsr(Vu.w,Vv.w)";
        VAddWithAslHalf: VectorShift          "00011001101ttttt--1uuuuu101xxxxx" "Vx.h += vasl(Vu.h,Rt)";
        VAddWithAslWord: VectorShift          "00011001011ttttt--1uuuuu010xxxxx" "Vx.w += vasl(Vu.w,Rt)";
        VAddWithAsrWord: VectorShift          "00011001011ttttt--1uuuuu101xxxxx" "Vx.w += vasr(Vu.w,Rt)";
        VNarrowWord: VectorShift              "00011011vvvvvttt--0uuuuu010ddddd" "Vd.h = vasr(Vu.w,Vv.w,Kt)";
        VNarrowWordSaturate: VectorShift      "00011011vvvvvttt--0uuuuu011ddddd" "Vd.h = vasr(Vu.w,Vv.w,Kt):sat";
        VNarrowWordRoundSaturate: VectorShift "00011011vvvvvttt--0uuuuu100ddddd" "Vd.h = vasr(Vu.w,Vv.w,Kt):rnd:sat";
        VNarrowWordSaturateUnsigned: VectorShift
                                              "00011011vvvvvttt--0uuuuu101ddddd" "Vd.uh = vasr(Vu.w,Vv.w,Kt):sat";
        VNarrowHalfSaturate: VectorShift      "00011000vvvvvttt--0uuuuu000ddddd" "Vd.b = vasr(Vu.h,Vv.h,Kt):sat";
        VNarrowHalfSaturateUnsigned: VectorShift
                                              "00011011vvvvvttt--0uuuuu110ddddd" "Vd.ub = vasr(Vu.h,Vv.h,Kt):sat";
        VNarrowHalfRoundSaturateUnsigned: VectorShift
                                              "00011011vvvvvttt--0uuuuu111ddddd" "Vd.ub = vasr(Vu.h,Vv.h,Kt):rnd:sat";
        VNarrowUnsignedHalfSaturate: VectorShift
                                              "00011000vvvvvttt--1uuuuu101ddddd" "Vd.ub = vasr(Vu.uh,Vv.uh,Kt):sat";
        VNarrowUnsignedHalfRoundSaturate: VectorShift
                                              "00011000vvvvvttt--0uuuuu111ddddd" "Vd.ub = vasr(Vu.uh,Vv.uh,Kt):rnd:sat";
        VSplatWord: VectorMultiply            "00011001101ttttt--000000001ddddd" "Vd = vsplat(Rt)";
        VSplatHalf: VectorMultiply            "00011001110ttttt--000000001ddddd" "Vd.h = vsplat(Rt)";
        VSplatByte: VectorMultiply            "00011001110ttttt--000000010ddddd" "Vd.b = vsplat(Rt)";
        MaskToVector: VectorMultiply          "00011001101ttttt--0000uu101ddddd" "Vd = vand(Qu,Rt)";
        VectorToMask: VectorMultiply          "00011001101ttttt--0uuuuu010010dd" "Qd = vand(Vu,Rt)";
        VMulWordEvenOdd: VectorMultiply       "00011111011vvvvv--0uuuuu000ddddd" "Vd.w = vmpyieo(Vu.h,Vv.h)";
        VMulHalf: VectorMultiplyDouble        "00011100001vvvvv--0uuuuu100ddddd" "Vd.h = vmpyi(Vu.h,Vv.h)";
        VMulHalfAccumulate: VectorMultiplyDouble
                                              "00011100001vvvvv--1uuuuu100xxxxx" "Vx.h += vmpyi(Vu.h,Vv.h)";
        VMulHalfByScalarByte: VectorMultiply  "00011001011ttttt--0uuuuu000ddddd" "Vd.h = vmpyi(Vu.h,Rt.b)";
        VMulHalfByScalarByteAccumulate: VectorMultiply
                                              "00011001011ttttt--1uuuuu001xxxxx" "Vx.h += vmpyi(Vu.h,Rt.b)";
        VMulWordByScalarByte: VectorMultiply  "00011001101ttttt--0uuuuu000ddddd" "Vd.w = vmpyi(Vu.w,Rt.b)";
        VMulWordByScalarByteAccumulate: VectorMultiply
                                              "00011001010ttttt--1uuuuu010xxxxx" "Vx.w += vmpyi(Vu.w,Rt.b)";
        VMulWordByScalarHalf: VectorMultiplyDouble
                                              "00011001100ttttt--0uuuuu111ddddd" "Vd.w = vmpyi(Vu.w,Rt.h)";
        VMulWordByScalarHalfAccumulate: VectorMultiplyDouble
                                              "00011001010ttttt--1uuuuu011xxxxx" "Vx.w += vmpyi(Vu.w,Rt.h)";
        VMulWordByEvenHalf: VectorMultiplyDouble
                                              "00011111110vvvvv--0uuuuu000ddddd" "Vd.w = vmpyie(Vu.w,Vv.uh)";
        VMulWordByEvenHalfAccumulate: VectorMultiplyDouble
                                              "00011100001vvvvv--1uuuuu101xxxxx" "Vx.w += vmpyie(Vu.w,Vv.uh)";
        VMulWideByte: VectorMultiplyDouble    "00011100000vvvvv--0uuuuu100dddd0" "Vdd.h = vmpy(Vu.b,Vv.b)";
        VMulWideByteAccumulate: VectorMultiplyDouble
                                              "00011100000vvvvv--1uuuuu100xxxx0" "Vxx.h += vmpy(Vu.b,Vv.b)";
        VMulWideUnsignedByte: VectorMultiplyDouble
                                              "00011100000vvvvv--0uuuuu101dddd0" "Vdd.uh = vmpy(Vu.ub,Vv.ub)";
        VMulWideUnsignedByteAccumulate: VectorMultiplyDouble
                                              "00011100000vvvvv--1uuuuu101xxxx0" "Vxx.uh += vmpy(Vu.ub,Vv.ub)";
        VMulWideMixedByte: VectorMultiplyDouble
                                              "00011100000vvvvv--0uuuuu110dddd0" "Vdd.h = vmpy(Vu.ub,Vv.b)";
        VMulWideMixedByteAccumulate: VectorMultiplyDouble
                                              "00011100000vvvvv--1uuuuu110xxxx0" "Vxx.h += vmpy(Vu.ub,Vv.b)";
        VMulWideHalf: VectorMultiplyDouble    "00011100000vvvvv--0uuuuu111dddd0" "Vdd.w = vmpy(Vu.h,Vv.h)";
        VMulWideHalfAccumulate: VectorMultiplyDouble
                                              "00011100000vvvvv--1uuuuu111xxxx0" "Vxx.w += vmpy(Vu.h,Vv.h)";
        VMulWideUnsignedHalf: VectorMultiplyDouble
                                              "00011100001vvvvv--0uuuuu000dddd0" "Vdd.uw = vmpy(Vu.uh,Vv.uh)";
        VMulWideUnsignedHalfAccumulate: VectorMultiplyDouble
                                              "00011100001vvvvv--1uuuuu000xxxx0" "Vxx.uw += vmpy(Vu.uh,Vv.uh)";
        VMulWideMixedHalf: VectorMultiplyDouble
                                              "00011100001vvvvv--0uuuuu010dddd0" "Vdd.w = vmpy(Vu.h,Vv.uh)";
        VMulWideMixedHalfAccumulate: VectorMultiplyDouble
                                              "00011100001vvvvv--1uuuuu001xxxx0" "Vxx.w += vmpy(Vu.h,Vv.uh)";
        VMulWideUnsignedByteByScalar: VectorMultiplyDouble
                                              "00011001110ttttt--0uuuuu000dddd0" "Vdd.uh = vmpy(Vu.ub,Rt.ub)";
        VMulWideUnsignedByteByScalarAccumulate: VectorMultiplyDouble
                                              "00011001100ttttt--1uuuuu000xxxx0" "Vxx.uh += vmpy(Vu.ub,Rt.ub)";
        VMulWideMixedByteByScalar: VectorMultiplyDouble
                                              "00011001001ttttt--0uuuuu101dddd0" "Vdd.h = vmpy(Vu.ub,Rt.b)";
        VMulWideMixedByteByScalarAccumulate: VectorMultiplyDouble
                                              "00011001001ttttt--1uuuuu101xxxx0" "Vxx.h += vmpy(Vu.ub,Rt.b)";
        VMulWideHalfByScalar: VectorMultiplyDouble
                                              "00011001010ttttt--0uuuuu000dddd0" "Vdd.w = vmpy(Vu.h,Rt.h)";
        VMulWideHalfByScalarAccumulate: VectorMultiplyDouble
                                              "00011001101ttttt--1uuuuu110xxxx0" "Vxx.w += vmpy(Vu.h,Rt.h)";
        VMulWideUnsignedHalfByScalar: VectorMultiplyDouble
                                              "00011001010ttttt--0uuuuu011dddd0" "Vdd.uw = vmpy(Vu.uh,Rt.uh)";
        VMulWideUnsignedHalfByScalarAccumulate: VectorMultiplyDouble
                                              "00011001010ttttt--1uuuuu001xxxx0" "Vxx.uw += vmpy(Vu.uh,Rt.uh)";
        VMulAddBytesByScalar: VectorMultiplyDouble
                                              "00011001001ttttt--0uuuu0110dddd0" "Vdd.h = vmpa(Vuu.ub,Rt.b)";
        VMulAddBytesByScalarAccumulate: VectorMultiplyDouble
                                              "00011001001ttttt--1uuuu0110xxxx0" "Vxx.h += vmpa(Vuu.ub,Rt.b)";
        VDotByte: VectorMultiply              "00011100000vvvvv--0uuuuu001ddddd" "Vd.w = vrmpy(Vu.b,Vv.b)";
        VDotByteAccumulate: VectorMultiplyDouble
                                              "00011100000vvvvv--1uuuuu001xxxxx" "Vx.w += vrmpy(Vu.b,Vv.b)";
        VDotUnsignedByte: VectorMultiply      "00011100000vvvvv--0uuuuu000ddddd" "Vd.uw = vrmpy(Vu.ub,Vv.ub)";
        VDotUnsignedByteAccumulate: VectorMultiplyDouble
                                              "00011100000vvvvv--1uuuuu000xxxxx" "Vx.uw += vrmpy(Vu.ub,Vv.ub)";
        VDotMixedByte: VectorMultiply         "00011100000vvvvv--0uuuuu010ddddd" "Vd.w = vrmpy(Vu.ub,Vv.b)";
        VDotMixedByteAccumulate: VectorMultiplyDouble
                                              "00011100000vvvvv--1uuuuu010xxxxx" "Vx.w += vrmpy(Vu.ub,Vv.b)";
        VDotUnsignedByteByScalar: VectorMultiply
                                              "00011001000ttttt--0uuuuu011ddddd" "Vd.uw = vrmpy(Vu.ub,Rt.ub)";
        VDotUnsignedByteByScalarAccumulate: VectorMultiply
                                              "00011001000ttttt--1uuuuu100xxxxx" "Vx.uw += vrmpy(Vu.ub,Rt.ub)";
        VDotMixedByteByScalar: VectorMultiply "00011001000ttttt--0uuuuu100ddddd" "Vd.w = vrmpy(Vu.ub,Rt.b)";
        VDotMixedByteByScalarAccumulate: VectorMultiply
                                              "00011001000ttttt--1uuuuu101xxxxx" "Vx.w += vrmpy(Vu.ub,Rt.b)";
        VDotHalfByScalarByte: VectorMultiply  "00011001000ttttt--0uuuuu010ddddd" "Vd.w = vdmpy(Vu.h,Rt.b)";
        VDotHalfByScalarByteAccumulate: VectorMultiply
                                              "00011001000ttttt--1uuuuu011xxxxx" "Vx.w += vdmpy(Vu.h,Rt.b)";
        VAddWideUnsignedByte: VectorMultiplyDouble
                                              "00011100101vvvvv--0uuuuu010dddd0" "Vdd.h = vadd(Vu.ub,Vv.ub)";
        VAddWideUnsignedByteAccumulate: VectorMultiplyDouble
                                              "00011100010vvvvv--1uuuuu101xxxx0" "Vxx.h += vadd(Vu.ub,Vv.ub)";
        VAddWideHalf: VectorMultiplyDouble    "00011100101vvvvv--0uuuuu100dddd0" "Vdd.w = vadd(Vu.h,Vv.h)";
        VAddWideHalfAccumulate: VectorMultiplyDouble
                                              "00011100001vvvvv--1uuuuu010xxxx0" "Vxx.w += vadd(Vu.h,Vv.h)";
        VAddWideUnsignedHalf: VectorMultiplyDouble
                                              "00011100101vvvvv--0uuuuu011dddd0" "Vdd.w = vadd(Vu.uh,Vv.uh)";
        VAddWideUnsignedHalfAccumulate: VectorMultiplyDouble
                                              "00011100010vvvvv--1uuuuu100xxxx0" "Vxx.w += vadd(Vu.uh,Vv.uh)";
        VSubWideUnsignedByte: VectorMultiplyDouble
                                              "00011100101vvvvv--0uuuuu101dddd0" "Vdd.h = vsub(Vu.ub,Vv.ub)";
        VSubWideHalf: VectorMultiplyDouble    "00011100101vvvvv--0uuuuu111dddd0" "Vdd.w = vsub(Vu.h,Vv.h)";
        VExtractWord: Solo                    "10010010000sssss--0uuuuu001ddddd" "Rd = vextract(Vu,Rs)";
    } };
}
