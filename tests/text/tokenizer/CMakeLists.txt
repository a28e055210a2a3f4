burro_test(tokenizer burro_tokenizer Threads::Threads)
