// Keeps a value in step with a multiplier.
module edgeloam_delay #(
    parameter int Width = 32
) (
    input  logic             clk,
    input  logic             enable,
    input  logic [Width-1:0] in,
    output logic [Width-1:0] out
);
  logic [Width-1:0] first, second;

  always_ff @(posedge clk) begin
    if (enable) begin
      out <= second;
      second <= first;
      first <= in;
    end
  end
endmodule
