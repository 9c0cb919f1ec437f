// A queue that shows its oldest item, two cycles after that came. It holds Depth + 1 items.
module edgeloam_fifo #(
    parameter int Width = 32,
    parameter int Depth = 32   // A power of two.
) (
    input logic clk,
    input logic clear,

    input  logic             in_valid,
    output logic             in_ready,
    input  logic [Width-1:0] in_data,

    output logic             out_valid,
    input  logic             out_ready,
    output logic [Width-1:0] out_data,

    output logic empty
);
  localparam int Bits = $clog2(Depth);

  logic [Width-1:0] slots[Depth];
  logic [Bits-1:0] head, tail;
  logic [Bits:0] stored;

  wire push = in_valid && in_ready;
  wire load = stored != 0 && (!out_valid || out_ready);
  assign in_ready = !stored[Bits];
  assign empty = stored == 0 && !out_valid;

  always_ff @(posedge clk) begin
    if (load) out_data <= slots[head];
    if (push) slots[tail] <= in_data;
  end

  always_ff @(posedge clk) begin
    if (clear) begin
      head <= 0;
      tail <= 0;
      stored <= 0;
      out_valid <= 0;
    end else begin
      if (push) tail <= tail + 1;
      if (load) head <= head + 1;
      if (push != load) stored <= push ? stored + 1 : stored - 1;
      out_valid <= load || (out_valid && !out_ready);
    end
  end
endmodule
