// Reads each page through, once, when a lane first touches it, and compares its CRC32C. The lanes
// do not wait for the verdict; the end of the run does.
module edgeloam_page_checker #(
    parameter int PageBits = 15
) (
    input logic clk,
    input logic clear,

    input logic [PageBits-1:0] last_page,

    output logic                may_touch,  // It leaves room for the touches that are on their way.
    input  logic                touched,
    input  logic [PageBits-1:0] touched_page,

    output logic                idle,
    output logic                checked,
    output logic                failed,
    output logic [PageBits-1:0] checked_page,

    output logic         page_want,
    output logic [ 31:0] page_line,
    input  logic         page_granted,
    input  logic         page_delivered,
    output logic         sum_want,
    output logic [ 31:0] sum_line,
    input  logic         sum_granted,
    input  logic         sum_delivered,
    input  logic [511:0] data
);
  localparam int InFlight = 4;

  (* ram_style = "block" *) logic seen[1<<PageBits];
  logic sweeping, looked, was_seen;
  logic [PageBits-1:0] swept_page, looked_page;
  logic [9:0] unchecked;

  wire [PageBits-1:0] address = sweeping ? swept_page : touched_page;
  wire discovered = looked && !was_seen;
  assign may_touch = !sweeping && unchecked[9:8] == 0;
  assign idle = !touched && !looked && unchecked == 0;

  always_ff @(posedge clk) begin
    if (sweeping || touched) begin
      was_seen <= seen[address];
      seen[address] <= !sweeping;
    end
  end

  logic waiting, has_expected, has_computed, crc_valid;
  logic [PageBits-1:0] waiting_page, page, awaited_page, expected_page;
  logic [31:0] expected, computed, crc;
  logic [2:0] in_flight;

  wire begin_page = waiting && !page_want && !sum_want && in_flight != 3'(InFlight);
  wire compare = has_expected && has_computed;
  assign page_line = 32'(page) << 6;
  assign sum_line  = 32'(page) >> 4;

  edgeloam_fifo #(.Width(PageBits), .Depth(512)) discoveries (
      .clk, .clear,
      .in_valid(discovered), .in_ready(), .in_data(looked_page),
      .out_valid(waiting), .out_ready(begin_page), .out_data(waiting_page), .empty()
  );
  edgeloam_fifo #(.Width(PageBits), .Depth(InFlight)) awaited (
      .clk, .clear,
      .in_valid(begin_page), .in_ready(), .in_data(waiting_page),
      .out_valid(), .out_ready(sum_delivered), .out_data(awaited_page), .empty()
  );
  edgeloam_fifo #(.Width(PageBits + 32), .Depth(InFlight)) stored_sums (
      .clk, .clear,
      .in_valid(sum_delivered), .in_ready(), .in_data({awaited_page, data[32*awaited_page[3:0]+:32]}),
      .out_valid(has_expected), .out_ready(compare), .out_data({expected_page, expected}), .empty()
  );
  edgeloam_page_crc page_crc (
      .clk, .clear, .in_valid(page_delivered), .in_line(data), .out_valid(crc_valid), .out_crc(crc)
  );
  edgeloam_fifo #(.Width(32), .Depth(InFlight)) computed_sums (
      .clk, .clear,
      .in_valid(crc_valid), .in_ready(), .in_data(crc),
      .out_valid(has_computed), .out_ready(compare), .out_data(computed), .empty()
  );

  always_ff @(posedge clk) begin
    if (sweeping) {sweeping, swept_page} <= {swept_page != last_page, swept_page + PageBits'(1)};
    {looked, looked_page} <= {touched, touched_page};
    if (begin_page) page <= waiting_page;
    page_want <= begin_page || (page_want && !page_granted);
    sum_want <= begin_page || (sum_want && !sum_granted);
    in_flight <= in_flight + 3'(begin_page) - 3'(compare);
    unchecked <= unchecked + 10'(discovered) - 10'(checked);
    {checked, failed, checked_page} <= {compare, compare && expected != computed, expected_page};
    if (clear) begin
      sweeping <= 1;
      {swept_page, looked, page_want, sum_want, in_flight, unchecked, checked, failed} <= 0;
    end
  end
endmodule
