// What the host tells each kernel. Like the kernels, this is GLSL, CUDA and C++ at once. Strides
// count elements of the buffer that they step through. Vulkan passes at most 128 bytes.

CONSTANT uint group_threads = 256u;
CONSTANT uint panel_rows = 8u;
CONSTANT uint chunk_columns = 32u;
CONSTANT uint tile_side = 64u;
CONSTANT uint page_positions = 64u;
CONSTANT uint widest_key = 1024u;

// A product's variant is the bits of its codes, or one of these.
CONSTANT uint level_codes = 7u;  // four bits that stand for one of sixteen levels
CONSTANT uint half_floats = 16u;
CONSTANT uint brain_floats = 17u;
CONSTANT uint full_floats = 32u;

CONSTANT uint has_bias = 1u;
CONSTANT uint has_residual = 2u;
CONSTANT uint multiplies_output = 4u;
CONSTANT uint has_brain_scales = 8u;
CONSTANT uint pairs_scale_with_offset = 16u;  // in a chunk's two group bytes

// See matrix.hpp for the layout.
struct ProductParameters {
  uint rows;
  uint columns;
  uint chunks;
  uint panel_words;
  uint groups_at;
  uint scales_at;
  uint group_bytes;
  uint scale_halves;
  uint block_chunks;
  float scale_factor;
  float zero_code;
  uint levels[4];

  uint flags;
  uint activation;
  float limit;
  uint tokens;
  uint input_stride;
  uint output_stride;  // and the residual's

  // With experts, a "token" is one choice of a token.
  uint experts;
  uint token_choices;
  uint choice_stride;
  uint choices_of_an_input;
};

CONSTANT uint has_weight = 2u;
CONSTANT uint centres = 4u;

struct NormParameters {
  uint size;
  uint stride;
  uint weight_step;  // from one stretch to the next
  uint flags;
  float divisor;
  float epsilon;
};

CONSTANT uint map_add = 0u;
CONSTANT uint map_subtract = 1u;
CONSTANT uint map_multiply = 2u;
CONSTANT uint map_activate = 3u;
CONSTANT uint map_soft_cap = 4u;
CONSTANT uint map_clamp = 5u;
CONSTANT uint map_slice = 6u;
CONSTANT uint map_select = 7u;

struct MapParameters {
  uint kind;
  uint setting;  // the activation, the first column, or the columns that one right element serves
  float bound;
  uint width;
  uint left_stride;
  uint right_stride;
  uint output_stride;
};

struct RopeParameters {
  uint width;
  uint stride;
  uint head_size;
  uint pairs;
  uint table_stride;
  uint is_adjacent;
};

// The words that describe a row of the batch.
CONSTANT uint row_position = 0u;
CONSTANT uint row_table = 1u;  // where its page table begins; that for windows follows
CONSTANT uint row_token = 3u;
CONSTANT uint row_words = 4u;

// A head's page holds keys as [pair of elements][position], and then values as [position][pair].
struct CacheParameters {
  uint heads;
  uint key_size;
  uint value_size;
  uint window;
  uint key_stride;    // of the keys or the queries
  uint value_stride;  // of the values or the results
  uint head_group;
  uint is_chunked;
  uint has_sinks;
  float scale;
  float cap;
};

CONSTANT uint renormalizes = 1u;
CONSTANT uint scores_by_sigmoid = 2u;
CONSTANT uint has_preferences = 4u;
CONSTANT uint has_scales = 8u;

struct ChoiceParameters {
  uint experts;
  uint tokens;
  uint token_choices;
  uint choice_stride;
  uint width;
  uint stride;  // of the logits, or of the results
  uint flags;
};
