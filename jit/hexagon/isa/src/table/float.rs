//! Floating-point instructions.

macro_rules! float_rows {
    ($next:ident $($rest:ident)*; $($rows:tt)*) => { $next! { $($rest)*; $($rows)*
        FloatAdd: Float                       "11101011000sssss--0ttttt000ddddd" "Rd = sfadd(Rs,Rt)";
        FloatSub: Float                       "11101011000sssss--0ttttt001ddddd" "Rd = sfsub(Rs,Rt)";
        FloatMul: Float                       "11101011010sssss--0ttttt000ddddd" "Rd = sfmpy(Rs,Rt)";
        FloatMin: Float                       "11101011100sssss--0ttttt001ddddd" "Rd = sfmin(Rs,Rt)";
        FloatMax: Float                       "11101011100sssss--0ttttt000ddddd" "Rd = sfmax(Rs,Rt)";
        FloatFusedAdd: Float                  "11101111000sssss--0ttttt100xxxxx" "Rx += sfmpy(Rs,Rt)";
        FloatFusedSub: Float                  "11101111000sssss--0ttttt101xxxxx" "Rx -= sfmpy(Rs,Rt)";
        FloatFusedAddLib: Float               "11101111000sssss--0ttttt110xxxxx" "Rx += sfmpy(Rs,Rt):lib";
        FloatFusedSubLib: Float               "11101111000sssss--0ttttt111xxxxx" "Rx -= sfmpy(Rs,Rt):lib";
        FloatFusedAddScale: Float             "11101111011sssss--0ttttt1uuxxxxx" "Rx += sfmpy(Rs,Rt,Pu):scale";
        FloatReciprocalSeed: Float            "11101011111sssss--0ttttt1eeddddd" "Rd,Pe = sfrecipa(Rs,Rt)";
        FloatInverseSqrtSeed: Float           "10001011111sssss--0000000eeddddd" "Rd,Pe = sfinvsqrta(Rs)";
        FloatFixNumerator: Float              "11101011110sssss--0ttttt000ddddd" "Rd = sffixupn(Rs,Rt)";
        FloatFixDenominator: Float            "11101011110sssss--0ttttt001ddddd" "Rd = sffixupd(Rs,Rt)";
        FloatFixRadicand: Float               "10001011101sssss--000000000ddddd" "Rd = sffixupr(Rs)";
        DoubleAdd: Float                      "11101000000ssss0--0tttt0011dddd0" "Rdd = dfadd(Rss,Rtt)";
        DoubleSub: Float                      "11101000100ssss0--0tttt0011dddd0" "Rdd = dfsub(Rss,Rtt)";
        DoubleMin: Float                      "11101000110ssss0--0tttt0011dddd0" "Rdd = dfmin(Rss,Rtt)";
        DoubleMax: Float                      "11101000001ssss0--0tttt0011dddd0" "Rdd = dfmax(Rss,Rtt)";
        DoubleMulFix: Float                   "11101000010ssss0--0tttt0011dddd0" "Rdd = dfmpyfix(Rss,Rtt)";
        DoubleMulLowLow: Float                "11101000101ssss0--0tttt0011dddd0" "Rdd = dfmpyll(Rss,Rtt)";
        DoubleMulLowHigh: Float               "11101010000ssss0--0tttt0011xxxx0" "Rxx += dfmpylh(Rss,Rtt)";
        DoubleMulHighHigh: Float              "11101010100ssss0--0tttt0011xxxx0" "Rxx += dfmpyhh(Rss,Rtt)";
        FloatToDouble: Float                  "10000100100sssss--000000000dddd0" "Rdd = convert_sf2df(Rs)";
        DoubleToFloat: Float                  "10001000000ssss0--000000001ddddd" "Rd = convert_df2sf(Rss)";
        IntToFloat: Float                     "10001011010sssss--000000000ddddd" "Rd = convert_w2sf(Rs)";
        IntToDouble: Float                    "10000100100sssss--000000010dddd0" "Rdd = convert_w2df(Rs)";
        LongToFloat: Float                    "10001000010ssss0--000000001ddddd" "Rd = convert_d2sf(Rss)";
        LongToDouble: Float                   "10000000111ssss0--000000011dddd0" "Rdd = convert_d2df(Rss)";
        FloatToInt: Float                     "10001011100sssss--000000001ddddd" "Rd = convert_sf2w(Rs):chop";
        FloatToLong: Float                    "10000100100sssss--000000110dddd0" "Rdd = convert_sf2d(Rs):chop";
        DoubleToInt: Float                    "10001000111ssss0--000000001ddddd" "Rd = convert_df2w(Rss):chop";
        DoubleToLong: Float                   "10000000111ssss0--000000110dddd0" "Rdd = convert_df2d(Rss):chop";
        DoubleToLongNearest: Float            "10000000111ssss0--000000000dddd0" "Rdd = convert_df2d(Rss)";
        FloatCmpEq: FloatCompare              "11000111111sssss--0ttttt011000dd" "Pd = sfcmp.eq(Rs,Rt)";
        FloatCmpGt: FloatCompare              "11000111111sssss--0ttttt100000dd" "Pd = sfcmp.gt(Rs,Rt)";
        FloatCmpGe: FloatCompare              "11000111111sssss--0ttttt000000dd" "Pd = sfcmp.ge(Rs,Rt)";
        FloatCmpUnordered: FloatCompare       "11000111111sssss--0ttttt001000dd" "Pd = sfcmp.uo(Rs,Rt)";
        FloatClass: FloatCompare              "10000101111sssss--0iiiii000000dd" "Pd = sfclass(Rs,#u5)";
        DoubleCmpEq: FloatCompare             "11010010111ssss0--0tttt0000000dd" "Pd = dfcmp.eq(Rss,Rtt)";
        DoubleCmpGt: FloatCompare             "11010010111ssss0--0tttt0001000dd" "Pd = dfcmp.gt(Rss,Rtt)";
        DoubleCmpGe: FloatCompare             "11010010111ssss0--0tttt0010000dd" "Pd = dfcmp.ge(Rss,Rtt)";
        DoubleCmpUnordered: FloatCompare      "11010010111ssss0--0tttt0011000dd" "Pd = dfcmp.uo(Rss,Rtt)";
        DoubleClass: FloatCompare             "11011100100ssss0--0000iiiii100dd" "Pd = dfclass(Rss,#u5)";
    } };
}
