burro_test(hub burro_hub OpenSSL::Crypto Threads::Threads)
