// 32 by 32 bits in three cycles, as four products that each fit one DSP slice.
module edgeloam_multiplier (
    input  logic        clk,
    input  logic        enable,
    input  logic [31:0] a,
    input  logic [31:0] b,
    output logic [63:0] product
);
  logic [31:0] low, high, one_cross, other_cross;
  logic [63:0] outer;
  logic [32:0] inner;

  always_ff @(posedge clk) begin
    if (enable) begin
      product <= outer + {15'b0, inner, 16'b0};
      outer <= {high, low};
      inner <= 33'(one_cross) + 33'(other_cross);
      low <= 32'(a[15:0]) * 32'(b[15:0]);
      high <= 32'(a[31:16]) * 32'(b[31:16]);
      one_cross <= 32'(a[15:0]) * 32'(b[31:16]);
      other_cross <= 32'(a[31:16]) * 32'(b[15:0]);
    end
  end
endmodule
