// The CRC32C of each 64 lines, at a line a cycle.
//
// A CRC is linear, so a line's share is worked out apart from the running value, and the loop
// from one line to the next is only 32 bits wide.
module edgeloam_page_crc (
    input logic clk,
    input logic clear,

    input logic         in_valid,
    input logic [511:0] in_line,

    output logic        out_valid,
    output logic [31:0] out_crc
);
  // Which bits of a line reach one bit of the CRC. The running value enters as the first 32 do.
  function automatic logic [511:0] taps_of(input logic [4:0] crc_bit);
    logic [31:0] effect;
    effect = 1;
    for (int i = 511; i >= 0; i--) begin
      effect = (effect >> 1) ^ (effect[0] ? 32'h82F63B78 : 32'b0);
      taps_of[i] = effect[crc_bit];
    end
  endfunction

  logic [31:0] running, share, carried;
  logic [5:0] lines_done;
  logic shared;

  for (genvar i = 0; i < 32; i++) begin : crc_bit
    localparam logic [511:0] Taps = taps_of(i);
    always_ff @(posedge clk) if (in_valid) share[i] <= ^(in_line & Taps);
    assign carried[i] = ^(running & Taps[31:0]);
  end

  always_ff @(posedge clk) begin
    out_valid <= shared && lines_done == 63;
    if (shared) begin
      out_crc <= ~(carried ^ share);
      running <= lines_done == 63 ? 32'hffffffff : carried ^ share;
      lines_done <= lines_done + 1;
    end
    shared <= in_valid;
    if (clear) {out_valid, shared, lines_done, running} <= {8'b0, 32'hffffffff};
  end
endmodule
