// Settles a draw whose product's low word is below its bound. Only then is 2^32 mod bound needed,
// and perhaps further attempts. That is about one draw in 2^32 / bound, so it may be slow.
module edgeloam_redraw (
    input logic clk,
    input logic clear,

    // These hold still until `done`, which lasts one cycle.
    input logic        in_doubt,
    input logic [31:0] bound,
    input logic [63:0] first_product,

    output logic        done,
    output logic [31:0] drawn,

    output logic        ask,         // For the draw's word at this attempt.
    output logic [31:0] attempt,
    input  logic        answered,
    input  logic [31:0] answer
);
  typedef enum logic [2:0] {Idle, Dividing, Judging, Asking, Waiting, Multiplying, Done} state_t;

  state_t state;
  logic [4:0] step;
  logic [31:0] surplus, word;
  logic [63:0] product, next_product;

  wire [33:0] reduced = {1'b0, surplus, 1'b0} - 34'(bound);
  assign done  = state == Done;
  assign ask   = state == Asking;
  assign drawn = product[63:32];

  edgeloam_multiplier multiplier (
      .clk, .enable(state == Multiplying), .a(word), .b(bound), .product(next_product)
  );

  always_ff @(posedge clk) begin
    step <= step + 1;
    case (state)
      Idle: begin
        if (in_doubt) state <= Dividing;
        surplus <= 32'(bound != 1);
        product <= first_product;
        attempt <= 0;
        step <= 0;
      end
      Dividing: begin  // Doubles 1 modulo the bound, 32 times.
        if (step == 31) state <= Judging;
        surplus <= reduced[33:32] != 0 ? surplus << 1 : reduced[31:0];
      end
      Judging: begin
        state   <= product[31:0] < surplus ? Asking : Done;
        attempt <= attempt + 1;
      end
      Asking: state <= Waiting;
      Waiting: begin
        if (answered) state <= Multiplying;
        word <= answer;
        step <= 0;
      end
      Multiplying: begin
        if (step == 3) state <= Judging;
        product <= next_product;
      end
      default: state <= Idle;
    endcase
    if (clear) state <= Idle;
  end
endmodule
