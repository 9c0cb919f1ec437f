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

    // Who was granted what, one cycle later.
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
  logic has_room, holding, asked_page;
  logic [51:0] granted_base, asked_base;
  logic [31:0] granted_line;
  logic [Clients-1:0] owner;

  wire advance = !arvalid || arready;

  edgeloam_arbiter #(.Clients(Clients)) arbiter (
      .clk, .reset, .open(has_room && advance), .want, .granted
  );

  edgeloam_fifo #(.Width(Clients), .Depth(InFlight)) owners (
      .clk, .clear(reset),
      .in_valid(granted != 0), .in_ready(has_room), .in_data(granted),
      .out_valid(rready), .out_ready(rvalid && rlast), .out_data(owner),
      .empty(idle)
  );

  always_comb begin
    granted_base = 0;
    granted_line = 0;
    for (int i = 0; i < Clients; i++) begin
      granted_base = granted_base | (granted[i] ? base_page[52*i+:52] : 52'b0);
      granted_line = granted_line | (granted[i] ? line[32*i+:32] : 32'b0);
    end
  end

  always_ff @(posedge clk) begin
    if (advance) begin
      araddr <= {asked_base + 52'(asked_line[31:6]), asked_line[5:0], 6'b0};
      arlen <= asked_page ? 63 : 0;
      asked_base <= granted_base;
      asked_line <= granted_line;
      asked_page <= (granted & whole_page) != 0;
    end
    if (rvalid) data <= rdata;
  end

  always_ff @(posedge clk) begin
    if (reset) begin
      arvalid <= 0;
      holding <= 0;
      asked <= 0;
      delivered <= 0;
      failed <= 0;
    end else begin
      if (advance) begin
        arvalid <= holding;
        holding <= granted != 0;
      end
      asked <= granted;
      delivered <= rvalid && rready ? owner : 0;
      failed <= rvalid && rready && rresp != 0;
    end
  end
endmodule
