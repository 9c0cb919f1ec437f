// Runs the kernel once: checks the arguments, deals the slices to the lanes, and reports. The first
// fault stops new transfers, and the run ends once those in flight have, so the bus stays clean.
module edgeloam_sequencer #(
    parameter int Lanes = 4
) (
    input logic clk,
    input logic reset,

    input  logic started,
    output logic finished,
    output logic clear,     // Holds the lanes and the checker in reset between runs.
    output logic serving,   // Whether they may start transfers.

    input logic        arguments_valid,
    input logic        can_report,
    input logic [31:0] slice_count,

    input  logic [   Lanes-1:0] lane_idle,
    output logic [   Lanes-1:0] lane_start,
    output logic [        31:0] next_slice,
    input  logic [   Lanes-1:0] lane_fault,
    input  logic [32*Lanes-1:0] lane_slice,
    input  logic [   Lanes-1:0] lane_gathered,

    input logic        checker_idle,
    input logic        page_checked,
    input logic        page_failed,
    input logic [31:0] page,
    input logic        bus_idle,
    input logic        bus_failed,

    output logic                                report_want,
    input  logic                                report_granted,
    output logic [edgeloam_abi::StatusBits-1:0] status
);
  typedef enum logic [2:0] {Idle, Checking, Serving, Draining, Reporting, Closing, Finished} state_t;

  state_t state;
  logic [31:0] outcome, detail, result_count, pages_checked, cycles, last_slice;
  logic [7:0] gathered;
  logic [Lanes-1:0] next_lane;
  logic slices_left, was_idle;

  wire dealing = state == Serving && slices_left;
  assign finished = state == Finished;
  assign serving = state == Serving;
  assign report_want = state == Reporting;

  assign status[edgeloam_abi::StatusVersion+:32] = edgeloam_abi::Version;
  assign status[edgeloam_abi::StatusOutcome+:32] = outcome;
  assign status[edgeloam_abi::StatusDetail+:32] = detail;
  assign status[edgeloam_abi::StatusResultCount+:32] = result_count;
  assign status[edgeloam_abi::StatusPagesChecked+:32] = pages_checked;
  assign status[edgeloam_abi::StatusCycles+:32] = cycles;

  edgeloam_arbiter #(.Clients(Lanes)) dealer (
      .clk, .reset, .open(dealing), .want(lane_idle), .first(next_lane)
  );
  assign lane_start = dealing ? next_lane : 0;

  always_comb begin
    gathered = 0;
    for (int i = 0; i < Lanes; i++) gathered = gathered + 8'(lane_gathered[i]);
  end

  wire faulted = outcome != edgeloam_abi::OutcomeDone;
  wire working = state == Serving || state == Draining;

  always_ff @(posedge clk) begin
    case (state)
      Idle: if (started) state <= Checking;
      Checking: state <= arguments_valid ? Serving : Draining;
      Serving: if (faulted || (!slices_left && &lane_idle && checker_idle)) state <= Draining;
      // A transfer's error shows a cycle after its end.
      Draining: if (bus_idle && was_idle) state <= can_report ? Reporting : Finished;
      Reporting: if (report_granted) state <= Closing;
      Closing: if (bus_idle) state <= Finished;
      default: state <= Idle;
    endcase
    was_idle <= bus_idle && state == Draining;
    clear <= reset || !(working || state == Checking);

    if (state == Checking) begin
      outcome <= arguments_valid ? edgeloam_abi::OutcomeDone : edgeloam_abi::OutcomeBadArguments;
      {detail, result_count, pages_checked, cycles, next_slice} <= 0;
      slices_left <= slice_count != 0;
      last_slice <= slice_count - 1;
    end else if (working) begin
      result_count <= result_count + 32'(gathered);
      pages_checked <= pages_checked + 32'(page_checked);
      cycles <= cycles + 1;
      if (dealing && lane_idle != 0) begin
        next_slice  <= next_slice + 1;
        slices_left <= next_slice != last_slice;
      end
      if (!faulted) begin
        for (int i = 0; i < Lanes; i++)
          if (lane_fault[i]) {outcome, detail} <= {edgeloam_abi::OutcomeBadRequest, lane_slice[32*i+:32]};
        if (page_failed) {outcome, detail} <= {edgeloam_abi::OutcomeBadPage, page};
      end
    end
    if (bus_failed && !faulted) outcome <= edgeloam_abi::OutcomeBusError;

    if (reset) begin
      state <= Idle;
      {outcome, detail, result_count, pages_checked, cycles} <= 0;
    end
  end
endmodule
