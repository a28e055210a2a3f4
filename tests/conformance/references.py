"""What transformers answers."""

import torch

from programs import burro

GREEDY_TOKENS = 64


def logits(model, tokens):
    with torch.no_grad():
        return model(torch.tensor([tokens])).logits[0].numpy()


def outputs(case, model, tokens):
    """What `burro logits` writes for a model of any kind."""
    ids = torch.tensor([tokens])
    with torch.no_grad():
        if case.is_encoder:
            return model.base_model(ids).last_hidden_state[0].numpy()
        if case.is_encoder_decoder:
            return model(ids, decoder_input_ids=ids).logits[0].numpy()
        return model(ids).logits[0].numpy()


def assert_same_greedy_text(path, model, tokenizer, prompt):
    prompt_tokens = tokenizer(prompt, return_tensors="pt")
    tokens = model.generate(**prompt_tokens, do_sample=False, max_new_tokens=GREEDY_TOKENS)
    answer = tokens[0, prompt_tokens["input_ids"].shape[1] :].tolist()
    assert len(answer) == GREEDY_TOKENS
    expected = tokenizer.backend_tokenizer.decode(answer)
    flags = ["--raw", "--precise", "--temp", 0, "-n", GREEDY_TOKENS]
    assert burro("run", path, prompt, *flags) in (expected, expected + "\n")
