// Grants one of the clients that want a turn, round robin.
module edgeloam_arbiter #(
    parameter int Clients = 2
) (
    input logic clk,
    input logic reset,

    input  logic               open,
    input  logic [Clients-1:0] want,
    output logic [Clients-1:0] granted
);
  logic [Clients-1:0] after_last, lowest, above_lowest;

  wire  [Clients-1:0] due = want & after_last;
  wire  [Clients-1:0] pool = due != 0 ? due : want;

  for (genvar i = 0; i < Clients; i++) begin : client
    assign above_lowest[i] = (pool & Clients'((1 << i) - 1)) != 0;
  end
  assign lowest  = pool & ~above_lowest;
  assign granted = open ? lowest : 0;

  always_ff @(posedge clk) begin
    if (reset) after_last <= 0;
    else if (open && want != 0) after_last <= above_lowest;
  end
endmodule
