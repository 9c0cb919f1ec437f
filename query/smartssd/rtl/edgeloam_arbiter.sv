// Picks one of the clients that want a turn, round robin. It has had its turn if `open` is set.
module edgeloam_arbiter #(
    parameter int Clients = 2
) (
    input logic clk,
    input logic reset,

    input  logic               open,
    input  logic [Clients-1:0] want,
    output logic [Clients-1:0] first
);
  logic [Clients-1:0] after_last, behind_first;

  wire  [Clients-1:0] due = want & after_last;
  wire  [Clients-1:0] pool = due != 0 ? due : want;

  for (genvar i = 0; i < Clients; i++) begin : client
    assign behind_first[i] = (pool & Clients'((1 << i) - 1)) != 0;
  end
  assign first = pool & ~behind_first;

  always_ff @(posedge clk) begin
    if (reset) after_last <= 0;
    else if (open && want != 0) after_last <= behind_first;
  end
endmodule
