burro_test(tensor burro_tensor)
