// Prints llama.cpp's output for every token, as float32. None of its own programs takes token ids,
// or gives more than the last logits.
//
//   llama_cpp_outputs MODEL exact|default logits|states TOKEN...

#include <llama.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { first_token_argument = 4, context_length = 256 };

static struct llama_context* open_context(struct llama_model* model, bool exact, bool states) {
  struct llama_context_params options = llama_context_default_params();
  options.n_ctx = options.n_batch = options.n_ubatch = context_length;
  options.n_threads = options.n_threads_batch = 1;
  options.embeddings = states;
  options.pooling_type = LLAMA_POOLING_TYPE_NONE;
  if (exact) {
    options.type_k = options.type_v = GGML_TYPE_F32;
    options.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
  }
  return llama_init_from_model(model, options);
}

static struct llama_batch make_batch(int count, char** tokens) {
  struct llama_batch batch = llama_batch_init(count, 0, 1);
  batch.n_tokens = count;
  for (int index = 0; index < count; ++index) {
    batch.token[index] = atoi(tokens[index]);
    batch.pos[index] = index;
    batch.n_seq_id[index] = 1;
    batch.seq_id[index][0] = 0;
    batch.logits[index] = true;
  }
  return batch;
}

int main(int argc, char** argv) {
  llama_backend_init();
  struct llama_model* model = llama_model_load_from_file(argv[1], llama_model_default_params());
  const bool exact = strcmp(argv[2], "exact") == 0;
  const bool states = strcmp(argv[3], "states") == 0;
  struct llama_context* context = model ? open_context(model, exact, states) : NULL;
  const struct llama_batch batch =
      make_batch(argc - first_token_argument, argv + first_token_argument);
  if (!context || (llama_model_has_encoder(model) && llama_encode(context, batch) != 0) ||
      llama_decode(context, batch) != 0) {
    return EXIT_FAILURE;
  }
  const int width =
      states ? llama_model_n_embd(model) : llama_vocab_n_tokens(llama_model_get_vocab(model));
  for (int index = 0; index < batch.n_tokens; ++index) {
    const float* row =
        states ? llama_get_embeddings_ith(context, index) : llama_get_logits_ith(context, index);
    fwrite(row, sizeof(float), width, stdout);
  }
  return EXIT_SUCCESS;
}
