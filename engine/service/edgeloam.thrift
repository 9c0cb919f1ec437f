// The service of `edgeloam serve`: Thrift's binary protocol over its framed transport.
//
// Each call means what the library's call of that name does, and its fields are those of the
// headers in <edgeloam/>. Queries take a lease from `pin`, and vertex indices. A type is a name in
// the schema, which a graph with only one may leave empty. Requests may be sent without waiting:
// those of a connection are answered in order.
//
// A frame that is garbled, too large or stalled, and a connection that is idle or one too many, get
// a TApplicationException with the cause, and the connection is closed. Its type is INTERNAL_ERROR
// for one too many, and else PROTOCOL_ERROR. A list or a map has at most 65,536 items.
namespace cpp edgeloam.service.wire
namespace py edgeloam_rpc
namespace * edgeloam.rpc

// Arrays, with their little-endian values back to back.
typedef binary I8s
typedef binary U8s
typedef binary U16s
typedef binary I32s
typedef binary U32s
typedef binary I64s
typedef binary F32s
typedef binary F64s

enum ErrorCode {
  INVALID_ARGUMENT = 0
  NOT_FOUND = 1
  ALREADY_EXISTS = 2
  BAD_INPUT = 3
  CORRUPTION = 4
  NEWER_FORMAT = 5
  IO = 6
  BUSY = 7
  OUT_OF_MEMORY = 8
  UNSUPPORTED = 9
  DEVICE_UNAVAILABLE = 10
  DEVICE_FAILURE = 11
  TOO_LARGE = 12
  PERMISSION_DENIED = 13
  UNREACHABLE = 14
  CONFLICT = 15
  /** Pin the snapshot again by its key. */
  LEASE_EXPIRED = 100
}

/** The bytes of a message that name an option, so that a client can show its own name instead. */
struct OptionMention {
  /** Its name in <edgeloam/>. */
  1: string field
  /** What it should be set to, if anything: "true", "false", or other text. */
  2: string value
  3: i64 at
  4: i64 size
}

exception Failure {
  1: ErrorCode code
  2: string message
  3: list<OptionMention> options
}

struct Nothing {}

struct HelloRequest {
  1: string token
}

struct Greeting {
  1: string version
  2: bool may_write
  3: i64 max_request_bytes
  4: i64 max_result_bytes
  5: double idle_seconds
  /** Names the store and its history so far. */
  6: string identity
}

struct Hold {
  /** "tag", "retention" or "snapshot". */
  1: string kind
  2: string name
  3: i64 commit
  4: i64 bytes
}

struct StoreInfo {
  1: i32 format_version
  2: i64 commit
  3: i64 vertices
  4: i64 edges
  5: i64 pending_edits
  6: i64 unpublished_commits
  7: i64 pinned_snapshots
  8: i64 partitions
  9: i64 chunks
  10: i64 chunk_bytes
  11: i64 bytes
  12: i64 reclaimable_bytes
  13: double retention_seconds
  14: list<Hold> holds
  15: string follows
  16: string follow_error
  17: i32 shard
  18: i32 shards
  19: i64 epoch_memory_bytes
}

struct CallStats {
  1: string name
  2: i64 requests
  3: i64 failures
  4: double median_seconds
  5: double p99_seconds
  6: double max_seconds
  7: double total_seconds
}

struct CacheStats {
  1: string name
  2: i64 hits
  3: i64 misses
}

struct StoreStats {
  1: i64 commit
  2: i64 pending_edits
  3: list<CallStats> calls
  4: i64 budget_bytes
  5: i64 working_bytes
  6: i64 cached_bytes
  7: i64 pending_bytes
  8: double seconds_behind
}

struct ServerStats {
  1: double uptime_seconds
  2: i64 connections
  3: i64 leases
  4: i64 refused_connections
  5: list<CallStats> calls
  6: list<CacheStats> caches
  7: i64 followers
  8: StoreStats store
}

struct EdgeType {
  1: string relation
  2: i32 source_type
  3: i32 target_type
  4: bool has_weights
  5: bool has_times
  6: bool has_ids
  7: bool undirected
  8: i32 reverse_of = -1
}

struct Column {
  1: string name
  /** NumPy's name, such as "float32". */
  2: string value_type
  3: i64 width
  4: bool of_edges
  5: i32 type
  6: list<i64> shape
  7: bool is_boolean
  /** How the server keeps the values, if it narrows them. They arrive as value_type. */
  8: optional string stored_as
  /** "number", "time", "category" or "text". */
  9: string kind = "number"
  10: i32 time_digits
  /** "zero", "minus-one", "lowest" or "nan". */
  11: string missing = "zero"
}

struct Schema {
  1: list<string> vertex_types
  2: list<EdgeType> edge_types
  3: list<Column> columns
  4: i32 time_digits
  5: string weight_name
  6: string time_name
  /** "unknown", "s", "ms", "us" or "ns". */
  7: string time_unit = "unknown"
  8: list<i32> vertex_times
}

struct AsOf {
  1: string tag
  2: optional i64 commit
  3: string time
}

struct PinRequest {
  /** Empty for the latest snapshot. Replicas that hold the same graph give it the same key. */
  1: string key
  /** Empty, or the last that this server gave. It is refused if it now has another store or history. */
  2: string identity
  /** In place of a key. */
  3: AsOf as_of
}

struct PinnedSnapshot {
  /** Lasts for Greeting.idle_seconds after its last use, on any connection. */
  1: i64 lease
  2: string key
  3: i64 commit_number
  4: Schema schema
  /** By vertex type: the number of indices, and those that are no longer vertices. */
  5: list<i64> index_counts
  6: list<U32s> removed
  /** By edge type. */
  7: list<i64> edge_counts
  8: list<i64> edge_id_counts
  9: string identity
}

struct LeaseList {
  1: I64s leases
}

/** Users' names for vertices. The integer 7 and the text "7" name the same one. */
struct Ids {
  1: I64s integers
  /** Empty where all are integers. Else for each id its bytes in `text`, or -1 for the next integer. */
  2: I32s lengths
  3: binary text
}

struct FindRequest {
  1: i64 lease
  2: Ids ids
  3: string type
}

struct Numbers {
  1: I64s values
}

struct VerticesRequest {
  1: i64 lease
  2: U32s vertices
  /** For `ids_of` the vertex type, and else the edge type. */
  3: string type
  4: string direction = "out"
}

struct NeighborsRequest {
  1: i64 lease
  2: i64 vertex
  3: string type
  4: string direction = "out"
  5: bool with_edge_data = false
}

struct Neighbors {
  1: U32s vertices
  2: F32s weights
  3: I64s times
  4: I64s edge_ids
}

struct Seeds {
  1: U32s vertices
  2: string type
  3: I64s times
  4: I64s since
}

struct Links {
  1: U32s sources
  2: U32s targets
  3: string type
  4: I64s times
  5: double negatives = 0
  /** Or "any_target", or "any_pair". */
  6: string negative_kind = "non_edge"
  7: F64s source_weights
  8: F64s target_weights
  9: bool exclude_links = true
  10: I64s since
}

struct EdgeEnds {
  1: U32s sources
  2: U32s targets
  3: string type
}

struct SampleOptions {
  1: list<i32> fanouts
  2: map<string, list<i32>> fanouts_by_type
  3: string direction = "in"
  4: bool replace = false
  5: bool weighted = false
  6: optional i64 before
  7: string vertex_times
  8: bool latest = false
  9: list<EdgeEnds> excluded_edges
  10: bool disjoint = false
  /** Or "bidirectional", or "induced". */
  11: string subgraph = "directed"
  12: bool edge_ids = false
  13: bool vertex_ids = false
  14: list<string> columns
  15: list<string> seed_columns
  /** The bits of an unsigned number, as is the next. */
  16: i64 random_seed = 0
  17: i32 epoch = 0
  /** One of the server's. */
  18: string device = "auto"
  19: i64 max_edges = 0
  20: optional i64 since
}

struct BatchOptions {
  1: i64 batch_size = 1024
  2: bool shuffle = false
  3: bool drop_last = false
  4: i32 rank = 0
  5: i32 ranks = 1
  6: i64 skip = 0
  7: i64 step = 1
}

/** The rows of several columns: all those of the first, then those of the next. */
struct ColumnRows {
  1: list<Column> columns
  2: list<i64> row_counts
  3: binary bytes
}

/** An array as values that each come so many times in a row, as for numpy.repeat. */
struct Runs {
  1: U32s values
  2: U32s counts
}

struct Subgraph {
  1: i64 batch
  2: U32s vertices
  3: U32s neighbors
  4: Runs expanded
  5: I64s vertices_per_hop
  6: I64s edges_per_hop
  7: I64s vertex_type_starts
  8: I64s edge_type_starts
  9: U32s positions
  10: U32s seed_of
  11: U32s link_sources
  12: U32s link_targets
  13: I64s edge_ids
  14: Ids vertex_ids
  15: ColumnRows columns
}

struct SampleRequest {
  1: i64 lease
  /** For `sample_hop`, their type is the edge type. */
  2: Seeds seeds
  3: SampleOptions options
  4: i64 batch = 0
}

struct Hop {
  1: I64s counts
  2: U32s neighbors
  3: I64s edge_ids
}

struct EpochRequest {
  1: i64 lease
  2: Seeds seeds
  /** In place of the seeds. */
  3: optional Links links
  4: SampleOptions options
  5: BatchOptions batching
}

struct BegunEpoch {
  1: i64 batch_count
  2: string device
}

struct EpochBatch {
  1: Subgraph subgraph
  /** Of the epoch so far. */
  2: i64 bytes_read
  /** The fields of CardStats that are not 0. */
  3: map<string, i64> card_stats
  /** The same of RowStats. */
  4: map<string, i64> row_stats
}

struct WalkRequest {
  1: i64 lease
  2: U32s starts
  3: i64 steps = 10
  4: double p = 1
  5: double q = 1
  6: string direction = "out"
  7: string type
  8: i64 random_seed = 0
  9: i32 epoch = 0
  10: i64 first_walk = 0
  11: string device = "auto"
}

struct GatherRequest {
  1: i64 lease
  2: string column
  /** Vertex indices, or edge ids. */
  3: I64s indices
  4: string type
}

struct Words {
  /** The integer -1 where a code has no word. */
  1: Ids words
  /** How many codes the column has. */
  2: i64 count
}

struct Rows {
  1: binary bytes
}

struct RowsRequest {
  1: i64 lease
  2: list<string> columns
  3: string type
  4: i64 batch_size = 1024
  5: i64 run_rows = 256
  6: i64 buffer_rows = 65536
  7: i64 random_seed = 0
  8: i32 epoch = 0
  /** Resumes after this many batches. */
  9: i64 skip = 0
}

struct RowBatch {
  /** Empty after the last batch. */
  1: I64s indices
  2: ColumnRows columns
}

struct QueryOptions {
  1: list<string> edge_types
  /** Or "in", or "both". */
  2: string direction = "out"
  3: optional i64 since
  4: optional i64 before
  5: string source_type
  6: string target_type
  7: i64 max_edges = 0
}

struct PageOptions {
  1: i64 offset = 0
  2: i64 limit = 100
  3: bool reverse = false
  4: list<string> columns
}

struct PathOptions {
  1: bool weighted = false
  2: optional i64 max_hops
}

struct LocalRankOptions {
  1: i64 top = 100
  2: double damping = 0.85
  3: double epsilon = 2e-5
  4: bool weighted = false
}

/** A point query reads the fields that its call in the library takes. */
struct PointRequest {
  1: i64 lease
  2: QueryOptions options
  /** The call's vertex or vertices. */
  3: U32s sources
  /** Its second vertex, or for `has_edges` one for each source. */
  4: U32s targets
  /** For `subgraph`: empty, or the place of each source's type in the schema. */
  5: I32s types
  6: i32 hops = 1
  /** For `scan_edges`, which takes the page's limit. */
  7: i64 cursor = 0
  8: PageOptions page
  9: PathOptions path
  10: LocalRankOptions ranking
}

struct EdgeList {
  1: U32s sources
  2: U32s targets
  3: U16s types
  4: F32s weights
  5: I64s times
  6: I64s ids
}

struct VertexList {
  1: U32s indices
  2: U16s types
}

struct EdgePage {
  1: EdgeList edges
  2: ColumnRows columns
  3: i64 total
}

struct EdgeRun {
  1: EdgeList edges
  2: optional i64 next_cursor
}

struct Neighborhood {
  1: VertexList vertices
  2: U32s hops
}

/** It has no vertex where there is no path. */
struct ShortestPath {
  1: VertexList vertices
  2: EdgeList edges
  3: double length
}

struct LocalRanks {
  1: VertexList vertices
  2: F64s scores
  3: double error
}

struct LocalRankList {
  1: list<LocalRanks> ranks
}

struct PageRankRequest {
  1: i64 lease
  2: double damping = 0.85
  3: double tolerance = 1e-6
  4: i32 max_iterations = 1000
  5: optional i32 iterations
  6: bool weighted = false
  7: U32s personalize
  /** One for each of those. */
  8: F64s personalize_weights
  9: F64s start
  /** 0 is all of them. */
  10: optional i64 top
  11: string device = "auto"
  /** The vertex type of each of `personalize`, where the graph has several. */
  12: list<string> personalize_types
  13: list<string> edge_types
  14: bool warm = false
}

struct PageRankResult {
  1: F64s scores
  2: U32s top_vertices
  3: F64s top_scores
  4: i32 iterations
  5: bool converged
  6: string device
  7: i64 bytes_uploaded
}

struct SchemaChange {
  /** "add", "rename", "convert" or "drop". */
  1: string action = "add"
  /** "vertex-type", "edge-type", "column" or "time-unit". */
  2: string part = "column"
  3: string name
  4: string new_name
  5: bool text_ids
  6: string source_type
  7: string target_type
  8: bool has_weights
  9: bool has_times
  10: string time
  11: bool has_ids
  12: bool undirected
  13: string type
  14: bool of_edges
  15: optional string value_type
  16: optional string stored_as
  17: list<i64> shape
  18: bool is_boolean
  19: string kind = "number"
  20: i32 time_digits
  21: optional string missing
  22: string reverse_of
}

struct Alteration {
  1: SchemaChange change
  /** As in Edits.lines. */
  2: i64 line
}

/** What was read of one snapshot, and must not have changed since. */
struct Condition {
  /** The snapshot's key, or only its commit's number. */
  1: string key
  /** Or "vertex", "out-edges", "in-edges" or "edge". */
  2: string what = "everything"
  3: Ids ids
  4: string type
}

/** Applied in order, all or none; the schema is changed first, and rows are set last. */
struct Edits {
  /**
   * 0 adds an edge, 1 removes its every copy, 2 adds a vertex, 3 removes one, 4 sets a row, 5 upserts
   * an edge, 6 removes one by its id, and 7 removes those older than a time.
   */
  1: U8s kinds
  /** For each edit in turn: an edge's source and target, or else one id, which may be unused. */
  2: Ids ids
  /** Of types and columns. Below, n stands for the n-th of these from 1, and 0 for none. */
  3: list<string> names
  /** Each of the next five is empty, or has a value for each edit. */
  4: U16s types
  /** NaN for none. */
  5: F32s weights
  6: I64s times
  /**
   * Each time's decimals; -1 where it is in the store's unit, the default; -2 for no time. From 10
   * to 19, it is seconds since 1970, with 10 decimals fewer.
   */
  7: I8s time_digits
  /** With `origin`, what an error calls the edit. */
  8: I64s lines
  9: string origin
  /**
   * For each row that is set: its column's name, its values' type's name, and its bytes in
   * `row_values`. The type may also be "null", "word", "cell", or "instant" for seconds since 1970 and
   * then their decimals, in 64 bits each.
   */
  10: U16s row_columns
  11: U16s row_value_types
  12: U32s row_lengths
  13: binary row_values
  /**
   * Empty, or for each row: which of the edits that set no row has its vertex or edge. Else -1, less
   * how many of those that are listed before it were made after it.
   */
  14: I64s row_edits
  15: list<Alteration> alterations
  16: list<Condition> conditions
}

struct CommitRequest {
  1: Edits edits
  /** Up to 128 bytes, unique to this commit. Sent again, also after a restart, it applies once. */
  2: binary request_id
  /** As in PinRequest. */
  3: string identity
}

struct Committed {
  1: i64 commit_number
  2: string identity
  /** Of each edge that was added or upserted, or -1. Empty where no edge type has ids. */
  3: I64s edge_ids
}

/** The next rows of a column, by index. */
struct ColumnPart {
  1: string name
  2: string value_type
  3: list<i64> shape
  4: bool is_boolean
  5: bool of_edges
  6: string type
  7: optional string stored_as
  8: binary bytes
  /** Drops all parts that came before. */
  9: bool is_first
}

struct ImportColumnsRequest {
  /** As in PinRequest. */
  1: string identity
}

struct Imported {
  1: string identity
}

struct TagRequest {
  1: string name
  /** Of the snapshot. Empty drops the tag. */
  2: string key
  /** Here and in the next four, as in PinRequest. */
  3: string identity
}

struct RetentionRequest {
  1: double seconds
  2: string identity
}

struct RestoreRequest {
  1: AsOf as_of
  2: string identity
}

struct PromoteRequest {
  1: string identity
}

struct ChangesRequest {
  1: i64 after_commit
  /** How many batches of the next commit the client has had. */
  2: i64 skip
  3: string identity
}

struct Change {
  1: string kind
  2: string type
  3: Ids source
  4: Ids target
  5: optional i64 edge_id
  6: optional double weight
  7: optional i64 time
  8: string column
  9: string value_type
  10: binary values
  11: string description
  12: optional string word
  13: bool is_null
}

struct ChangeBatch {
  /** 0 where there is none yet. */
  1: i64 commit
  2: double time
  3: list<Change> changes
  4: bool ends_commit
  5: i32 time_digits
}

/** A follower's position, or a later part of the last answer. */
struct ShipRequest {
  1: i64 lineage
  2: i64 commit
  3: i64 author
  4: i64 offset
  /** For a backup, in place of a position: that state with all of its commits. */
  5: optional AsOf whole
  6: string identity
}

struct Shipment {
  /** In the store's own format. */
  1: binary bytes
  2: i64 bytes_left
}

struct SegmentRequest {
  1: i64 id
  2: i64 offset
}

struct CompactionSummary {
  1: i64 edits
  2: i64 partitions_written
}

service Store {
  /**
   * Must come first on each connection, if the server has tokens. With none, the store's file modes
   * say what the user at this end may do.
   */
  Greeting hello(1: HelloRequest request) throws (1: Failure failure)
  StoreInfo info(1: Nothing request) throws (1: Failure failure)
  ServerStats stats(1: Nothing request) throws (1: Failure failure)

  PinnedSnapshot pin(1: PinRequest request) throws (1: Failure failure)
  /** Both pass over leases that have expired. */
  Nothing renew(1: LeaseList request) throws (1: Failure failure)
  Nothing release(1: LeaseList request) throws (1: Failure failure)

  /** The index of each id, or -1. */
  Numbers find(1: FindRequest request) throws (1: Failure failure)
  Ids ids_of(1: VerticesRequest request) throws (1: Failure failure)
  Numbers degrees(1: VerticesRequest request) throws (1: Failure failure)
  Neighbors neighbors(1: NeighborsRequest request) throws (1: Failure failure)

  /** 1 for each pair that an edge joins. */
  Numbers has_edges(1: PointRequest request) throws (1: Failure failure)
  EdgeList edges_between(1: PointRequest request) throws (1: Failure failure)
  EdgePage edge_page(1: PointRequest request) throws (1: Failure failure)
  EdgeRun scan_edges(1: PointRequest request) throws (1: Failure failure)
  VertexList common_neighbors(1: PointRequest request) throws (1: Failure failure)
  Neighborhood within_hops(1: PointRequest request) throws (1: Failure failure)
  EdgeList subgraph(1: PointRequest request) throws (1: Failure failure)
  ShortestPath shortest_path(1: PointRequest request) throws (1: Failure failure)
  LocalRankList local_pagerank(1: PointRequest request) throws (1: Failure failure)

  Subgraph sample(1: SampleRequest request) throws (1: Failure failure)
  Hop sample_hop(1: SampleRequest request) throws (1: Failure failure)
  /** A connection has one epoch at a time, which the server samples ahead. */
  BegunEpoch begin_epoch(1: EpochRequest request) throws (1: Failure failure)
  EpochBatch next_batch(1: Nothing request) throws (1: Failure failure)
  Numbers walk(1: WalkRequest request) throws (1: Failure failure)

  Rows gather(1: GatherRequest request) throws (1: Failure failure)
  /** 1 for each row that has no value. */
  Numbers nulls(1: GatherRequest request) throws (1: Failure failure)
  /** The indices are codes. */
  Words words(1: GatherRequest request) throws (1: Failure failure)
  /** The row loader, likewise one for a connection. */
  Nothing begin_rows(1: RowsRequest request) throws (1: Failure failure)
  RowBatch next_rows(1: Nothing request) throws (1: Failure failure)

  /** It and `compact` stop if the connection closes. */
  PageRankResult pagerank(1: PageRankRequest request) throws (1: Failure failure)

  /** Durable when it returns. */
  Committed commit(1: CommitRequest request) throws (1: Failure failure)
  Nothing publish(1: Nothing request) throws (1: Failure failure)
  CompactionSummary compact(1: Nothing request) throws (1: Failure failure)
  /** A connection's parts wait in a scratch file until it imports them all, in one commit. */
  Nothing append_column(1: ColumnPart request) throws (1: Failure failure)
  Imported import_columns(1: ImportColumnsRequest request) throws (1: Failure failure)

  Nothing tag(1: TagRequest request) throws (1: Failure failure)
  Nothing set_retention(1: RetentionRequest request) throws (1: Failure failure)
  Committed restore_to(1: RestoreRequest request) throws (1: Failure failure)
  /** A connection keeps its place in the log, and the files that it has yet to read. */
  ChangeBatch changes(1: ChangesRequest request) throws (1: Failure failure)

  /** A follower and a backup call these two. */
  Shipment ship(1: ShipRequest request) throws (1: Failure failure)
  Shipment read_segment(1: SegmentRequest request) throws (1: Failure failure)
  Nothing promote(1: PromoteRequest request) throws (1: Failure failure)
}
