// Writes a slice's lines in aligned bursts, and none beyond its room.
module edgeloam_line_writer (
    input logic clk,
    input logic clear,

    input  logic        start,
    input  logic [31:0] first_line,
    input  logic [31:0] line_count,
    output logic        done,
    output logic        fault,

    output logic         in_ready,
    input  logic         in_valid,
    input  logic         in_end,
    input  logic [511:0] in_line,

    output logic         write_want,
    output logic [ 31:0] write_line,
    output logic [  3:0] write_lines,
    input  logic         write_granted,
    output logic         write_data_valid,
    input  logic         write_data_ready,
    output logic [511:0] write_data
);
  logic [31:0] room;
  logic [4:0] unassigned;  // Lines in the queue that are in no burst yet.
  logic has_room, ended, empty;

  wire push = in_valid && in_ready && has_room;
  wire [3:0] to_boundary = 8 - 4'(write_line[2:0]);
  wire fills_burst = unassigned >= 5'(to_boundary);
  assign done = ended && empty;

  edgeloam_fifo #(.Width(512), .Depth(16)) lines (
      .clk, .clear,
      .in_valid(push), .in_ready, .in_data(in_line),
      .out_valid(write_data_valid), .out_ready(write_data_ready), .out_data(write_data),
      .empty
  );

  always_ff @(posedge clk) begin
    if (start) begin
      write_line <= first_line;
      room <= line_count;
      has_room <= line_count != 0;
      ended <= 0;
    end else begin
      if (write_granted) write_line <= write_line + 32'(write_lines);
      if (push) {room, has_room} <= {room - 32'd1, room != 1};
      if (in_end && in_ready) ended <= 1;
    end
    if (!write_want) write_lines <= fills_burst ? to_boundary : unassigned[3:0];
    write_want <= write_want ? !write_granted : fills_burst || (ended && unassigned != 0);
    unassigned <= unassigned + 5'(push) - (write_granted ? 5'(write_lines) : 5'b0);
    fault <= in_valid && !has_room;
    if (clear) {unassigned, write_want, ended, fault} <= 0;
  end
endmodule
