// Shares one AXI master's read channels. A client reads a line, or a whole page, and must have
// room for what it asks, so that no client can hold up another's data.
module edgeloam_read_port #(
    parameter int Clients  = 2,
    parameter int InFlight = 64
) (
    input logic clk,
    input logic reset,

    input  logic [52*Clients-1:0] base_page,   // Each client's buffer.
    input  logic [   Clients-1:0] whole_page,
    input  logic [   Clients-1:0] want,
    input  logic [32*Clients-1:0] line,
    output logic [   Clients-1:0] granted,

    // Each read, as it goes out.
    output logic [Clients-1:0] asked,
    output logic [       31:0] asked_line,

    output logic [Clients-1:0] delivered,
    output logic [      511:0] data,
    output logic               failed,
    output logic               idle,

    output logic         arvalid,
    input  logic         arready,
    output logic [ 63:0] araddr,
    output logic [  7:0] arlen,
    input  logic         rvalid,
    output logic         rready,
    input  logic [511:0] rdata,
    input  logic [  1:0] rresp,
    input  logic         rlast
);
  logic has_room, holding, asked_page, unanswered_none;
  logic [Clients-1:0] pending, chosen, owner;
  logic [32*Clients-1:0] pending_line;
  logic [51:0] chosen_base, asked_base;
  logic [31:0] chosen_line;

  // Each client has a register of its own here, which keeps the arbiter out of its timing.
  wire advance = !arvalid || arready;
  wire choosing = has_room && advance;
  assign granted = want & ~pending;
  assign idle = pending == 0 && unanswered_none;

  edgeloam_arbiter #(.Clients(Clients)) arbiter (
      .clk, .reset, .open(choosing), .want(pending), .first(chosen)
  );

  edgeloam_fifo #(.Width(Clients), .Depth(InFlight)) owners (
      .clk, .clear(reset),
      .in_valid(advance && pending != 0), .in_ready(has_room), .in_data(chosen),
      .out_valid(rready), .out_ready(rvalid && rlast), .out_data(owner),
      .empty(unanswered_none)
  );

  always_comb begin
    chosen_base = 0;
    chosen_line = 0;
    for (int i = 0; i < Clients; i++) begin
      chosen_base = chosen_base | (chosen[i] ? base_page[52*i+:52] : 52'b0);
      chosen_line = chosen_line | (chosen[i] ? pending_line[32*i+:32] : 32'b0);
    end
  end

  always_ff @(posedge clk) begin
    if (advance) begin
      araddr <= {asked_base + 52'(asked_line[31:6]), asked_line[5:0], 6'b0};
      arlen <= asked_page ? 63 : 0;
      asked_base <= chosen_base;
      asked_line <= chosen_line;
      asked_page <= (chosen & whole_page) != 0;
    end
    for (int i = 0; i < Clients; i++) if (!pending[i]) pending_line[32*i+:32] <= line[32*i+:32];
    if (rvalid) data <= rdata;
  end

  always_ff @(posedge clk) begin
    if (reset) begin
      arvalid <= 0;
      holding <= 0;
      pending <= 0;
      asked <= 0;
      delivered <= 0;
      failed <= 0;
    end else begin
      if (advance) begin
        arvalid <= holding;
        holding <= has_room && pending != 0;
      end
      asked <= choosing ? chosen : 0;
      pending <= granted | (choosing ? pending & ~chosen : pending);
      delivered <= rvalid && rready ? owner : 0;
      failed <= rvalid && rready && rresp != 0;
    end
  end
endmodule
