// One round of Philox4x32, in four cycles.
module edgeloam_philox_round (
    input  logic         clk,
    input  logic         enable,
    input  logic [ 63:0] in_key,
    input  logic [127:0] in_words,
    output logic [ 63:0] out_key,
    output logic [127:0] out_words
);
  logic [63:0] first, second, key, odd_words;

  edgeloam_multiplier of_word_0 (
      .clk, .enable, .a(in_words[31:0]), .b(32'hD2511F53), .product(first)
  );
  edgeloam_multiplier of_word_2 (
      .clk, .enable, .a(in_words[95:64]), .b(32'hCD9E8D57), .product(second)
  );
  edgeloam_delay #(.Width(64)) keys (.clk, .enable, .in(in_key), .out(key));
  edgeloam_delay #(.Width(64)) others (
      .clk, .enable, .in({in_words[127:96], in_words[63:32]}), .out(odd_words)
  );

  wire [63:0] mixed = {first[63:32], second[63:32]} ^ odd_words ^ key;

  always_ff @(posedge clk) begin
    if (enable) begin
      out_words <= {first[31:0], mixed[63:32], second[31:0], mixed[31:0]};
      out_key   <= {key[63:32] + 32'hBB67AE85, key[31:0] + 32'h9E3779B9};
    end
  end
endmodule
