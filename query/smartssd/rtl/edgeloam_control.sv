// The AXI4-Lite registers: Vitis's ap_ctrl_hs block and interrupt, the arguments and the status.
module edgeloam_control (
    input logic clk,
    input logic reset,

    input  logic        awvalid,
    output logic        awready,
    input  logic [11:0] awaddr,
    input  logic        wvalid,
    output logic        wready,
    input  logic [31:0] wdata,
    input  logic [ 3:0] wstrb,
    output logic        bvalid,
    input  logic        bready,
    input  logic        arvalid,
    output logic        arready,
    input  logic [11:0] araddr,
    output logic        rvalid,
    input  logic        rready,
    output logic [31:0] rdata,

    output logic interrupt,

    output logic                                  started,   // Until the cycle after `finished`.
    input  logic                                  finished,
    output logic [edgeloam_abi::ArgumentBits-1:0] arguments,
    input  logic [  edgeloam_abi::StatusBits-1:0] status
);
  localparam int Control = 'h0, GlobalEnable = 'h4, Enables = 'h8, Pending = 'hc;

  logic writing, done, interrupts_on;
  logic [1:0] enabled, pending;  // For done and ready, which come together.
  logic [11:0] write_address;

  wire write = wvalid && wready;
  wire read = arvalid && arready;
  wire [31:0] write_offset = 32'(write_address) & ~32'd3;
  wire [31:0] read_offset = 32'(araddr) & ~32'd3;
  wire write_low = write && wstrb[0];
  assign awready = !writing && !bvalid;
  assign wready  = writing;
  assign arready = !rvalid;

  always_ff @(posedge clk) begin
    if (awvalid && awready) {writing, write_address} <= {1'b1, awaddr};
    if (write) writing <= 0;
    bvalid <= write || (bvalid && !bready);
    rvalid <= read || (rvalid && !rready);

    started <= started ? !finished : write_low && write_offset == Control && wdata[0];
    done <= finished || (done && !(read && read_offset == Control));
    if (write_low && write_offset == GlobalEnable) interrupts_on <= wdata[0];
    if (write_low && write_offset == Enables) enabled <= wdata[1:0];
    pending <= (pending ^ (write_low && write_offset == Pending ? wdata[1:0] : 2'b0)) |
               (finished ? enabled : 2'b0);
    interrupt <= interrupts_on && pending != 0;

    if (reset) begin
      {writing, bvalid, rvalid, started, done} <= 0;
      {interrupts_on, enabled, pending, interrupt} <= 0;
    end
  end

  // A run's bounds cannot change under it.
  always_ff @(posedge clk) begin
    if (write && !started) begin
      for (int i = 0; i < edgeloam_abi::ArgumentBits / 8; i++) begin
        if (write_offset == edgeloam_abi::ArgumentOffset + i / 4 * 4 && wstrb[i%4])
          arguments[8*i+:8] <= wdata[8*(i%4)+:8];
      end
    end
    if (reset) arguments <= 0;
  end

  always_ff @(posedge clk) begin
    if (read) begin
      case (read_offset)
        Control: rdata <= 32'({done, !started, done, started});
        GlobalEnable: rdata <= 32'(interrupts_on);
        Enables: rdata <= 32'(enabled);
        Pending: rdata <= 32'(pending);
        default: rdata <= 0;
      endcase
      for (int i = 0; i < edgeloam_abi::ArgumentBits / 32; i++)
        if (read_offset == edgeloam_abi::ArgumentOffset + 4 * i) rdata <= arguments[32*i+:32];
      for (int i = 0; i < edgeloam_abi::StatusBits / 32; i++)
        if (read_offset == edgeloam_abi::StatusOffset + 4 * i) rdata <= status[32*i+:32];
    end
  end
endmodule
