// The records of a store's catalog, in Thrift's compact protocol. A field's number and meaning
// never change; a field that older readers may not ignore comes with a new format version.
namespace cpp edgeloam.storage.records

/** Bytes of a segment. The offset is a multiple of 4096. */
struct Extent {
  1: required i64 offset
  2: required i64 bytes
}

/** A sealed file: `pages` pages of 4096 bytes, then the CRC32C of each. */
struct SegmentFile {
  /** Never reused within a store, so it also tells the generations of a partition apart. */
  1: required i64 id
  /** An index into Manifest.folders. */
  2: required i32 folder
  3: required string name
  4: required i64 pages
  /** The CRC32C of the pages' checksums, which ties the file to this record. */
  5: required i32 table_checksum
}

enum Encoding {
  /** Little-endian 32-bit vertex indices. */
  RAW = 0
}

struct Chunk {
  1: required Extent extent
  2: required i64 edges
  3: required Encoding encoding
}

/** The lists of a range of vertices, for one edge type and direction. */
struct Partition {
  1: required i64 first_vertex
  2: required i64 vertices
  3: required SegmentFile segment
  /** vertices + 1 positions of 32 bits, counted from the partition's first edge. */
  4: required Extent offsets
  5: required list<Chunk> chunks
  /** For each edge: a float32; the weight units of its list up to and including it, in 64 bits. */
  6: optional Extent weights
  7: optional Extent weight_sums
  /** For each vertex, a byte: the highest exponent field of its weights. */
  8: optional Extent weight_scales
  /** For each edge: 64 bits; 32 or 64 bits. */
  9: optional Extent times
  10: optional Extent edge_ids
}

enum IdKind {
  /** first_value, first_value + 1, and so on; nothing is stored. */
  RANGE = 0
  /** `values` holds 64-bit integers. */
  INTEGER = 1
  /** `values` holds count + 1 positions of 64 bits in `text`. */
  TEXT = 2
}

/** The ids of consecutive vertex indices. */
struct IdRun {
  1: required IdKind kind
  2: required i64 count
  3: optional i64 first_value
  4: optional SegmentFile segment
  5: optional Extent values
  6: optional Extent text
  /**
   * 32-bit positions that sort the ids, by value or by bytes. Absent where they are sorted. It
   * leaves out the ids that were erased, which are zero or empty.
   */
  7: optional Extent order
}

/**
 * How an import read the first table of a type, so that an append reads alike. A column is a name,
 * or a number from 1, or empty for none.
 */
struct Recipe {
  1: string source
  2: string target
  3: string weight
  4: string time
  5: string relation
  6: string id
  /** Whether the ends are those that need no option. */
  7: bool has_usual_ends
  /** Each of these three is as the user gave it, or empty. */
  8: string delimiter
  9: string format
  10: map<string, string> column_types
  11: map<string, string> foreign_keys
  /** The words of the column "split", each of which has a mask. */
  12: set<string> splits
  /** The numbers of the source, the target, the weight, the time and the relation; 0 for none. */
  13: list<i32> places
  14: i32 width
}

struct VertexType {
  1: required string name
  2: required list<IdRun> id_runs
  /**
   * The 32-bit indices of removed vertices, in rising order. From format 2 on it is stored empty,
   * and its bytes lie under keys of their own, since a field holds less than 2 GiB.
   */
  3: required binary removed
  /** Set where no run of the kind TEXT says so. */
  4: bool has_text_ids
  /** Format 1 kept the ids of removed vertices. The next compaction erases them. */
  5: bool may_hold_removed
  6: Recipe recipe
}

struct EdgeType {
  1: required string name
  /** Indices into Manifest.vertex_types. */
  2: required i32 source_type
  3: required i32 target_type
  /** In the out-lists. On a shard the in-lists have others. */
  4: required i64 edges
  5: required bool has_weights
  6: required bool has_times
  7: required bool has_ids
  /** The next edge id. */
  8: required i64 id_count
  9: bool undirected
  /** The type whose partitions this one shows, with the directions swapped. It has none itself. */
  10: optional i32 reverse_of
  11: Recipe recipe
}

/** Rows that take the place of those in a column's segments, or come after them. */
struct Patch {
  1: required SegmentFile segment
  /** A bit for each row's number, modulo this many bits, which are a power of two. */
  2: required Extent filter
  /** 64-bit row numbers in rising order, and the bytes of those rows. */
  3: required Extent rows
  4: required Extent values
}

/** Fixed-width rows, one for each vertex index or edge id of a type. */
struct Column {
  1: required string name
  /** A number of edgeloam::ValueType. */
  2: required i32 value_type
  3: required i64 width
  4: required bool of_edges
  5: required i32 type
  /** How many the segments hold. Later rows are missing. */
  6: required i64 rows
  /**
   * A power of two: the rows of each segment but the last, back to back from its start. Where some
   * were never set or were erased, further pages have a bit for each row, which is 1 if it is set.
   */
  7: required i64 segment_rows
  8: required list<SegmentFile> segments
  /** How to show a row, as in edgeloam::Column. */
  9: list<i64> shape
  10: bool is_boolean
  /** The edgeloam::ValueType that the segments and the log hold, where that is not value_type. */
  11: optional i32 stored_as
  12: optional Patch patch
  /** Its rows may include those of removed vertices or edges. The next compaction erases them. */
  13: bool may_hold_removed
  /** Numbers of edgeloam::ColumnKind and edgeloam::Missing. */
  14: i32 kind
  15: i32 missing
  16: i32 time_digits
  /**
   * The words by code, in runs of the kind TEXT that have no order. An erased word is empty, and the
   * empty word is the byte 255. A run of the kind RANGE has only erased ones.
   */
  17: list<IdRun> words
  /** How many there were when the unused ones were last erased. */
  18: i64 words_at_sweep
  /** On a shard: it has only the rows that the shard owns, each at its place there. */
  19: bool is_split
  /** On a shard: of all the rows that were last imported, by which ranks tell that they read the same. */
  20: i64 input_digest
}

/** The changes that one opening of a writer made. */
struct Term {
  1: required i64 first_step
  /** Random. */
  2: required i64 id
}

/** Who made each commit. All copies of a store share it, up to where they part. */
struct Lineage {
  /** Random, and 0 in format 1. */
  1: required i64 id
  /** The latest ones. Their steps are the numbers of commits. */
  2: required list<Term> authors
}

struct Tag {
  1: required string name
  /** The snapshot whose log has that commit. */
  2: required i64 snapshot
  3: required i64 commit
}

/** A snapshot that a compaction replaced. Times are microseconds since 1970. */
struct PastSnapshot {
  1: required i64 snapshot
  2: required i64 sealed_commit
  3: required i64 sealed_time
  4: required i64 replaced_time
}

/** What belongs to one copy of a store, and goes into no backup and to no follower. */
struct Settings {
  1: list<Tag> tags
  2: i64 retention_microseconds
  /** Oldest first. */
  3: list<PastSnapshot> retained
  /** The address of its primary, if it is a follower. */
  4: string follows
}

struct Manifest {
  1: required i32 format_version
  /**
   * Where segments lie, relative to the store unless absolute. The first is the store's own. Any
   * others are its drives, in the user's order, and hold all partitions and the segments of
   * columns. A column's segment that format 1 wrote lies in the first.
   */
  2: required list<string> folders
  3: required i64 next_segment_id
  4: required i64 chunk_bytes
  5: required i64 partition_bytes
  6: required list<VertexType> vertex_types
  7: required list<EdgeType> edge_types
  /** Random, so that a store is told from another that took its place. */
  8: required i64 store_id
  /** The last commit that the segments include. */
  9: required i64 sealed_commit
  /** Rises whenever the segments change. */
  10: required i64 generation
  /** A column keeps its place, by which commits name it. */
  11: required list<Column> columns
  /** A time is the user's number times 10 to this power. */
  12: required i32 time_digits
  /** What the input called the edges' weights and times. */
  13: string weight_name
  14: string time_name
  /** The number of the snapshot that this is. */
  15: i64 snapshot
  /** How many changes of any kind the store has had, and who made the latest ones. */
  16: i64 steps
  17: list<Term> terms
  /** Random, so that its log is told from that of a copy which went its own way. */
  18: i64 log_id
  /** Up to sealed_commit. */
  19: Lineage lineage
  /** Of that commit, or of the import, in microseconds since 1970. */
  20: i64 sealed_time
  /** The digest in that commit's key. Where it is absent, it follows from the segments. */
  21: optional i64 key_digest
  22: Settings settings
  /** A number of edgeloam::TimeUnit. Format 1 lacks it. */
  23: optional i32 time_unit
  /** Whether an import had a time so early that any number could be one. */
  24: bool has_early_times
  /** A shard has the lists of the vertices that it owns. A whole store has 0 in both. */
  25: i32 shard
  26: i32 shards
}

struct RowUpdates {
  /** 64-bit row numbers, in order, and the bytes of those rows. */
  1: required binary rows
  2: required binary values
}

/** Format 1 kept each pending commit in the catalog, as this. */
struct Commit {
  1: required i64 number
  /** By vertex type, as text. They take the next indices. */
  2: required list<list<binary>> new_ids
  /**
   * In order, 12 bytes each: the kind in 16 bits (0 adds an edge, 1 removes its every copy, 2 adds a
   * vertex, 3 removes it and its edges), the type in 16, and the source and the target in 32 each.
   * A vertex is both.
   */
  3: required binary edits
  /**
   * For each added edge of a type with weights, times or ids, 24 bytes: the time and the id in 64
   * bits each, the weight as a float32, and zeros.
   */
  4: required binary edge_data
  /** Each edge type's id_count afterwards, in 64 bits; empty where no type has ids. */
  5: required binary edge_id_counts
  /** By column; those at the end may be left out. */
  6: required list<RowUpdates> row_updates
}

/** Says which commit a request made. Format 1 kept each in the catalog, under its request id. */
struct Receipt {
  1: required i64 commit
  /** Of the edits as they were given. */
  2: required i64 digest
  3: binary request_id
  /** Then `commit` is the last one before it. */
  4: bool changed_nothing
  /** The ids of its edges, as in the log. */
  5: binary edge_ids
}

/** The file REQUESTS, oldest first. */
struct Receipts {
  1: required list<Receipt> receipts
}

struct SealedFile {
  1: required string name
  2: required i64 bytes
  3: required i32 checksum
}

/** Lists the files of a catalog, since RocksDB takes a shortened one for an older state. */
struct Seal {
  1: required list<SealedFile> files
  /** The segments that it names, as its manifest would join their paths. */
  2: required list<string> segments
}
