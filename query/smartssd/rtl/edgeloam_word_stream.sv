// Reads consecutive lines ahead, and hands them on as 32-bit words.
module edgeloam_word_stream (
    input logic clk,
    input logic clear,

    input  logic        start,       // Requires `dry`.
    input  logic [31:0] first_line,
    input  logic [31:0] line_count,
    output logic        dry,         // Every word has been taken.

    output logic        out_valid,
    input  logic        out_ready,
    output logic [31:0] out_word,

    output logic         read_want,
    output logic [ 31:0] read_line,
    input  logic         read_granted,
    input  logic         read_delivered,
    input  logic [511:0] read_data
);
  localparam int Ahead = 16;

  logic [31:0] unread;
  logic more, arrived, has_room, handed_on;
  logic [4:0] unclaimed;
  logic [3:0] place;
  logic [511:0] line;

  wire take = arrived && has_room;
  wire line_done = take && place == 15;
  assign read_want = more && !unclaimed[$clog2(Ahead)];
  assign dry = !more && unclaimed == 0 && handed_on;

  edgeloam_fifo #(.Width(512), .Depth(Ahead)) arrivals (
      .clk, .clear,
      .in_valid(read_delivered), .in_ready(), .in_data(read_data),
      .out_valid(arrived), .out_ready(line_done), .out_data(line),
      .empty()
  );

  edgeloam_fifo #(.Width(32), .Depth(4)) outbox (
      .clk, .clear, .in_valid(arrived), .in_ready(has_room), .in_data(line[32*place+:32]),
      .out_valid, .out_ready, .out_data(out_word), .empty(handed_on)
  );

  always_ff @(posedge clk) begin
    if (clear) begin
      more <= 0;
      unclaimed <= 0;
      place <= 0;
    end else begin
      if (start) begin
        read_line <= first_line;
        unread <= line_count;
        more <= line_count != 0;
      end else if (read_granted) begin
        read_line <= read_line + 1;
        unread <= unread - 1;
        more <= unread != 1;
      end
      unclaimed <= unclaimed + 5'(read_granted) - 5'(line_done);
      if (take) place <= place + 1;
    end
  end
endmodule
