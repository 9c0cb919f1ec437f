// Philox4x32-10, a block a cycle. It never stalls. Each block keeps the marks that it came with,
// and one with none is no block.
module edgeloam_philox (
    input logic clk,
    input logic clear,

    input logic [  1:0] in_marks,
    input logic [ 63:0] in_key,
    input logic [127:0] in_counter,

    output logic [  1:0] out_marks,
    output logic [127:0] out_words
);
  localparam int Rounds = 10;

  for (genvar i = 0; i <= Rounds; i++) begin : stage
    logic [1:0] marks;
    logic [127:0] words;
    /* verilator lint_off UNUSEDSIGNAL */
    logic [63:0] key;  // No round follows the last.
    /* verilator lint_on UNUSEDSIGNAL */

    if (i == 0) begin : entry
      always_ff @(posedge clk) {marks, key, words} <= {clear ? 2'b0 : in_marks, in_key, in_counter};
    end else begin : later
      logic [5:0] passing;
      logic busy;

      // An empty round holds still, which saves power and simulation time.
      assign busy = stage[i-1].marks != 0 || passing != 0;
      edgeloam_philox_round round (
          .clk, .enable(busy),
          .in_key(stage[i-1].key), .in_words(stage[i-1].words), .out_key(key), .out_words(words)
      );
      always_ff @(posedge clk) {marks, passing} <= clear ? 8'b0 : {passing, stage[i-1].marks};
    end
  end

  assign out_marks = stage[Rounds].marks;
  assign out_words = stage[Rounds].words;
endmodule
